import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr

from vil3drel.core.box import Box
from vil3drel.core.errors import InputError
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.evaluation.voices import NOISES, in_a_room, noise, speak
from vil3drel.speech.audio import RATE_HZ, Resampler, read_audio
from vil3drel.speech.listener import MIN_CONFIDENCE, Listener, transcribe_file
from vil3drel.speech.whisper import Whisper

REQUEST = "Hand me the red bottle next to the laptop."


def words(text):
    return re.findall(r"[a-z0-9]+", text.lower())


@pytest.fixture(scope="module")
def whisper():
    return Whisper(device="cpu")


@pytest.fixture(scope="module")
def request_sound():
    return in_a_room(speak(REQUEST), np.random.default_rng(0))


def hear(listener, pieces):
    return [sentence for piece in pieces for sentence in listener.feed(piece)] + listener.finish()


@pytest.mark.parametrize(
    ("rate_hz", "gains", "name", "subtype"),
    [
        (8000, [1], "a.wav", "PCM_16"),
        (22050, [0.02], "quiet.flac", "PCM_24"),
        (44100, [1, 1], "a b é.mp3", None),
        (48000, [0, 1], "A.WAV", "FLOAT"),
    ],
)
def test_any_rate_level_and_format_gives_the_same_sentence(
    whisper, request_sound, tmp_path, rate_hz, gains, name, subtype
):
    soundfile.write(tmp_path / name, soxr.resample(request_sound, RATE_HZ, rate_hz)[:, None] * gains, rate_hz, subtype)
    (sentence,) = hear(Listener(whisper), read_audio(tmp_path / name))
    assert words(sentence.text) == words(REQUEST)
    assert sentence.start_s == pytest.approx(1, abs=0.35)
    assert sentence.end_s == pytest.approx(len(request_sound) / RATE_HZ - 1.35, abs=0.5)


def test_the_scene_settles_words_that_sound_the_same_and_no_others(whisper):
    scene = Scene((SceneObject(1, Box((1, 0, 0), (0.1, 0.1, 0.2)), (("pear", 1.0),)),))
    sound = [in_a_room(speak(f"Hand me the {noun}."), np.random.default_rng(0)) for noun in ("pear", "chair")]
    assert [words(each.text)[-1] for each in hear(Listener(whisper, scene=lambda: scene), sound)] == ["pear", "chair"]


def test_pcm_may_be_cut_anywhere():
    pcm = np.random.default_rng(0).integers(-9000, 9000, 9600, dtype="<i2").tobytes()
    resampler = Resampler(RATE_HZ, 2)
    pieces = np.concatenate([resampler.convert_pcm(pcm[i : i + 333]) for i in range(0, len(pcm), 333)])
    assert pieces == pytest.approx(np.frombuffer(pcm, "<i2").reshape(-1, 2).mean(axis=1) / 32768, abs=1e-6)


def test_silence_and_noise_give_no_sentence(whisper):
    assert hear(Listener(whisper), (noise(kind, 4, np.random.default_rng(1)) for kind in NOISES)) == []


@pytest.mark.parametrize("kind", ["knocks", "fan"])
def test_noise_that_passed_for_speech_would_still_give_no_sentence(whisper, kind):
    assert whisper.transcribe(noise(kind, 1.5, np.random.default_rng(0))).confidence < MIN_CONFIDENCE / 2


def test_the_robot_does_not_hear_itself_but_hears_the_answer(whisper):
    listener, rng = Listener(whisper), np.random.default_rng(2)
    listener.robot_says("The red mug or the white one?")
    sound = [in_a_room(speak(text), rng) for text in ("The red mug or the white one?", "The white one.")]
    assert [words(sentence.text) for sentence in hear(listener, sound)] == [["the", "white", "one"]]


def test_talk_without_end_is_dropped_whole(whisper):
    listener = Listener(whisper)
    assert hear(listener, [speak(REQUEST)] * 14) == []
    assert listener.detector.too_long == 1


def test_bad_files_are_refused_with_the_cause(tmp_path):
    (tmp_path / "text.wav").write_text("hello")
    soundfile.write(tmp_path / "long.wav", np.zeros(8000 * 61), 8000)
    for name, cause in [("none.wav", "no audio file"), ("text.wav", "cannot read"), ("long.wav", "limit is 60")]:
        with pytest.raises(InputError, match=cause):
            transcribe_file(tmp_path / name)


def test_a_file_is_transcribed_without_importing_torch(whisper, request_sound, tmp_path):
    soundfile.write(tmp_path / "two.wav", np.tile(request_sound, 2), RATE_HZ)
    script = (
        "import sys; from vil3drel.speech.listener import transcribe_file;"
        "print(transcribe_file(sys.argv[1], 'cpu')); assert 'torch' not in sys.modules"
    )
    assert words(subprocess.check_output([sys.executable, "-c", script, tmp_path / "two.wav"], text=True)) == 2 * words(
        REQUEST
    )


def test_a_real_recording(whisper, data_dir):
    path = data_dir / "speech/librivox/sense_and_sensibility_01_austen_64kb-0880.wav"
    (sentence,) = hear(Listener(whisper), read_audio(path))
    assert words(sentence.text) == words("he was not an ill disposed young man")

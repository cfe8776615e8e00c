import pytest

msg = pytest.importorskip("vil3drel_msgs.msg")


@pytest.mark.parametrize("answer_first", [False, True])
def test_an_answer_meets_its_truth_once_in_either_order(answer_first):
    from vil3drel.ros.pairing import Pairing

    pairs = []
    pairing = Pairing(lambda truth, answer: pairs.append((truth.seed, answer.reply)))
    pairing.add_answer(msg.Answer(sentence="somebody else's"))
    for seed in (1, 2):
        steps = [
            (pairing.add_truth, msg.Truth(sentence="That one", seed=seed)),
            (pairing.add_answer, msg.Answer(sentence="That one", reply=f"reply {seed}")),
        ]
        for add, message in steps[:: -1 if answer_first else 1]:
            add(message)
    assert pairs == [(1, "reply 1"), (2, "reply 2")]

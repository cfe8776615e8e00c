"""The ament_python package, which pip installs too. colcon needs the metadata here, not in pyproject.toml."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

MANIFEST = ElementTree.parse("package.xml")
NODES = ["perception", "grounder", "speech", "unity_bridge", "scorer"]

# What a robot needs. requirements.txt pins the versions that are tested.
ROBOT = [
    "filelock",
    "huggingface_hub",
    "numba>=0.59",
    "numpy>=1.26",
    "onnx",
    "onnxruntime>=1.18",
    "onnxscript",
    "opencv-python-headless>=4.8",
    "pillow>=10.1",
    "platformdirs",
    "python-neo-lzf",
    "pyyaml",
    "rich>=13",
    "rosbags>=0.11.9",
    "safetensors",
    "scipy>=1.11",
    "timm",
    "tokenizers",
    "torch>=2.6",
    "torchvision",
    "transformers>=5",
    "trimesh>=4",
    "typer>=0.12",
]
EXTRAS = {
    "speech": ["silero-vad>=5", "sounddevice", "soundfile", "soxr"],
    "sim": ["matplotlib", "moderngl"],
    "ray": ["ray"],
    "unity": ["grpcio", "mlagents-envs==0.28.0", "protobuf"],
    "train": ["lightning", "matplotlib", "scikit-learn"],
    "benchmarks": ["open3d-cpu; platform_machine == 'x86_64'", "open3d; platform_machine != 'x86_64'", "psutil"],
    "test": ["hypothesis", "piper-tts", "playwright", "psutil", "pytest>=8", "pytest-xdist"],
}


def shared_files(*folders: str) -> list[tuple[str, list[str]]]:
    files = (path for folder in folders for path in sorted(Path(folder).rglob("*")) if path.is_file())
    return [(f"share/vil3drel/{path.parent}", [str(path)]) for path in files if "__pycache__" not in path.parts]


setup(
    name="vil3drel",
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"": ["*.csv", "*.json", "*.npz", "*.txt", "*.yaml", "py.typed", "assets/**", "page/*", "shaders/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/vil3drel"]),
        ("share/vil3drel", ["package.xml"]),
        *shared_files("config", "launch", "models"),
    ],
    install_requires=ROBOT,
    extras_require=EXTRAS,
    entry_points={
        "console_scripts": [
            "vil3drel = vil3drel.cli.main:main",
            *(f"{node}_node = vil3drel.ros.start:{node}" for node in NODES),
        ]
    },
)

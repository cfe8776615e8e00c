# Like CAESAR-L: small images, with video and skeletons. default.yaml explains each setting.
scenes: 5000
splits: [0.6, 0.2, 0.2]
settings: [onlyObjects, onlyGaze, onlyGesture, bothGazeGesture, wrongGazeGesture]
width: 480
height: 320
depth: false
skeleton: true
video: true

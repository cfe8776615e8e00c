# Like CAESAR-XL: many scenes, as stills. default.yaml explains each setting.
scenes: 56000
splits: [0.82, 0.09, 0.09]
settings: [onlyObjects, onlyGaze, onlyGesture, bothGazeGesture, wrongGazeGesture]
width: 720
height: 480
depth: false

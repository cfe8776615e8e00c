# Every setting of `vil3drel simulate`, at its default. Copy this file, change it and pass it as --config.
# What a file leaves out keeps its default, and flags win over the file.

scenes: 100               # raise it later to extend the dataset
seed: 0                   # scene k depends only on this and k
splits: [0.8, 0.1, 0.1]   # the shares of train, valid and test

# What the person does. In a wrong setting they look or point at something other than what they name.
settings: [onlyObjects, onlyGaze, onlyGesture, bothGazeGesture, wrongGaze, wrongGesture, wrongGazeGesture]

views: [ego, exo, top]    # with [], only annotations are written, and OpenGL is not needed
width: 720
height: 480
depth: true               # depth, instance mask and camera beside each still, which makes it a frame folder
clouds: false             # a coloured point cloud beside each still; about 5 MB each
skeleton: false           # the person's bones on black, in each view
noise: false              # depth and colour noise like a RealSense D435's
antialias: false          # smoother edges in the colour images, at several times the cost

video: false              # film each gesture from rest to rest; about 55 times the work of the stills
video_fps: 15
video_depth: false        # each video frame as a frame folder

cluttered: false          # 8 to 16 objects, touching and stacked, in place of 4 to 10 apart
avatars: [blue-shirt, red-top, green-sweater, yellow-top, white-shirt, purple-top, grey-sweater, teal-top]
categories: []            # only these, such as [mug, bowl, apple]; [] is all of them
meshes: none              # a folder of your own meshes, relative to this file

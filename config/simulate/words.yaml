# Scenes, sentences and poses with no images, which is all that `vil3drel train` reads. It needs no OpenGL.
scenes: 2000
views: []

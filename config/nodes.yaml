# The parameters that are changed most often, at their defaults. Copy what you need into a file of your own, and pass
# it as params_file:=FILE. `ros2 param describe` explains every parameter.
/**/perception:
  ros__parameters:
    fixed_frame: ""
    device: auto

/**/grounder:
  ros__parameters:
    model: default
    device: auto
    max_age_s: 5.0

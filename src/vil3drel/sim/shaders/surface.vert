uniform mat4 to_world, world_to_clip;
uniform mat3 normal_to_world;
uniform vec3 paint;

in vec3 position, normal, rgb;
in vec2 uv, paint_and_gloss;
out vec3 world, facing;
out vec4 material;
out vec2 texel;

void main() {
    world = (to_world * vec4(position, 1)).xyz;
    facing = normal_to_world * normal;
    material = vec4(rgb * mix(vec3(1), paint, paint_and_gloss.x), paint_and_gloss.y);
    texel = uv;
    gl_Position = world_to_clip * vec4(world, 1);
}

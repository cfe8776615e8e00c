// Light adds up in linear units; squaring and the square root stand in for the sRGB curve.
uniform mat4 world_to_shadow;
uniform vec4 world_to_heights;  // scale and offset, in x and y
uniform vec3 eye, ambient, toward_key, key, fill_positions[2], fills[2];
uniform float id, shadow_texel_m;
uniform sampler2DShadow shadow;
uniform sampler2D heights, image;

in vec3 world, facing;
in vec4 material;
in vec2 texel;
out vec4 colour_and_id;

void main() {
    vec3 albedo = material.rgb;
#if CHANNELS > 0
    vec4 sampled = texture(image, texel);
    albedo *= sampled.rgb;
#endif
#if CHANNELS == 4
    if (sampled.a < 0.5) discard;
#endif
    vec3 view = normalize(eye - world), n = normalize(facing);
    // Many models are wound carelessly, so a surface faces whichever side it is seen from.
    vec3 flat_normal = cross(dFdx(world), dFdy(world));
    n = dot(flat_normal, view) * dot(flat_normal, n) < 0 ? -n : n;

    vec3 in_shadow_map = (world_to_shadow * vec4(world + n * 1.5 * shadow_texel_m, 1)).xyz * 0.5 + 0.5;
    float lit = max(texture(shadow, in_shadow_map), step(0.499, max(abs(in_shadow_map.x - 0.5), abs(in_shadow_map.y - 0.5))));
    // The sky is partly hidden from whatever lies below the blurred height of things around it.
    float buried = texture(heights, world.xy * world_to_heights.xy + world_to_heights.zw).r - world.z - 0.002;
    float sky = 1 - 0.5 * max(buried, 0) / (abs(buried) + 0.025) * (0.55 + 0.45 * n.z);

    vec3 light = ambient * sky * (0.72 + 0.05 * n.z + 0.5 * max(dot(n, view), 0));
    light += key * lit * max(dot(n, toward_key), 0);
    for (int i = 0; i < 2; i++) {
        vec3 toward = fill_positions[i] - world;
        float nearness = inversesqrt(dot(toward, toward));
        light += fills[i] * max(dot(n, toward) * nearness, 0) * min(2 * nearness, 1.5);
    }
    float shine = max(dot(n, normalize(view + toward_key)), 0);
    shine = shine / (60 - 59 * shine);  // Schlick's stand-in for a high power
    colour_and_id = vec4(sqrt(albedo * albedo * light + key * lit * material.a * shine * shine), id);
}

// The README's picture: three spheres on a mirror floor, traced with two bounces.
precision highp float;
varying vec2 uv;

const vec3 sun = vec3(0.48, 0.64, -0.6);

// The distance to the nearest surface, with its normal and colour.
float trace(vec3 origin, vec3 ray, out vec3 normal, out vec3 color)
{
    float nearest = ray.y < 0.0 ? -origin.y / ray.y : 1000.0;
    vec2 tile = floor((origin + ray * nearest).xz);
    normal = vec3(0, 1, 0);
    color = vec3(0.25 + 0.5 * mod(tile.x + tile.y, 2.0));
    for (int i = 0; i < 3; i++) {
        vec3 offset = origin - vec3(2.3 * float(i - 1), 1, float(i) * 0.6);
        float along = -dot(offset, ray), inside = along * along - dot(offset, offset) + 1.0;
        float reach = along - sqrt(max(inside, 0.0));
        if (inside > 0.0 && reach > 0.0 && reach < nearest) {
            nearest = reach;
            normal = offset + ray * reach;
            color = 0.5 + 0.45 * cos(float(i) * 2.1 + vec3(0, 2.1, 4.2));
        }
    }
    return nearest;
}

void main()
{
    vec3 origin = vec3(0, 1.7, -6), light = vec3(0), share = vec3(1), normal, color, a, b;
    vec3 ray = normalize(vec3((uv - vec2(0.5, 0.8)) * vec2(1.5, 0.5), 1));
    for (int bounce = 0; bounce < 3; bounce++) {
        float reach = trace(origin, ray, normal, color), haze = 1.0 - exp(-reach * reach / 900.0);
        light += share * haze * mix(vec3(0.75, 0.85, 1), vec3(0.1, 0.3, 0.8), max(ray.y, 0.0));
        share *= 1.0 - haze;
        origin += ray * reach + normal * 0.001;
        float lit = trace(origin, sun, a, b) > 999.0 ? max(dot(normal, sun), 0.0) : 0.0;
        ray = reflect(ray, normal);
        light += share * (color * (0.08 + 0.7 * lit) + lit * pow(max(dot(ray, sun), 0.0), 80.0));
        share *= 0.25;
    }
    gl_FragColor = vec4(sqrt(light), 1);
}

"""Rewrites our shader tests for piglit's shader_runner, so that Mesa can run them."""

import re

PASSTHROUGH = ("[vertex shader passthrough]", "[vertex shader]\nattribute vec4 piglit_vertex;\n"
               "void main() { gl_Position = piglit_vertex; }")


def compare_in_shader(text: str) -> str:
    """Without float targets, the shader turns green where it is within 1% of what is probed."""
    head, commands = text.split("[test]\n")
    before, fragment = head.split("[fragment shader]\n")
    lines = [before + "[fragment shader]", fragment.replace("void main(", "void tested("),
             "uniform vec4 probed;\nvoid main()\n{\n    tested();",
             "    vec4 error = abs(gl_FragColor - probed) - 0.01 * max(abs(probed), 0.5);",
             "    gl_FragColor = vec4(0, all(lessThan(error, vec4(0))), 0, 1);\n}\n[test]"]
    draw = ""
    for line in commands.splitlines():
        if line.startswith("draw "):
            draw = line
        elif line.startswith("probe "):
            *place, red, green, blue, alpha = re.split(r",? \(?", line.rstrip(")"))
            area = line[:line.rindex("(")] + "(0, 1, 0, 1)" if "(" in line else ""
            lines += [f"uniform vec4 probed {red} {green} {blue} {alpha}", draw,
                      area or " ".join([*place, "0 1 0 1"])]
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"


def for_gl2(text: str) -> str:
    """The desktop runner has more commands. GLSL 1.20 stands in where ES needs an extension."""
    header = "#version 100"
    if "#extension" in text:
        header = "#version 120\n#extension GL_ARB_shader_texture_lod : enable"
        text = re.sub(r"^(#extension |GL_OES_|GL_EXT_|precision ).*\n", "", text, flags=re.M)
        text = re.sub(r"(texture2D\w*Lod)EXT", r"\1", text).replace("GradEXT", "GradARB")
    text = re.sub(r"GL ES >= .*\nGLSL ES >= .*", "GL >= 2.1\nGLSL >= 1.20", text)
    text = re.sub(r"^#version .*\n", "", text, flags=re.M).replace(*PASSTHROUGH)
    return re.sub(r"^(\[\w+ shader\])$", rf"\1\n{header}", text, flags=re.M)


def for_piglit(text: str, has_gl3: bool) -> str:
    """Says in piglit's words what our runner understands more briefly."""
    if "piglit_texcoord" in text:
        text = re.sub(r"^draw rect ([-\d].*)", r"draw rect tex \1 0 0 1 1", text, flags=re.M)
    # Piglit's window has no depth buffer, and only ES has point sprites without a switch.
    text = re.sub(r"^probe depth .*\n", "", text, flags=re.M)
    if "gl_PointCoord" in text:
        return text
    floats = "FORMAT R32G32B32A32_FLOAT\n"
    if not has_gl3:
        return for_gl2(compare_in_shader(text.replace(floats, "")) if floats in text else text)
    if floats in text:
        size = re.findall(r"^SIZE (\d+ \d+)", text, re.M)[0]
        text = text.replace(floats, "").replace(
            "[test]\n", f"[test]\ntexture storage 7 2D GL_RGBA32F (1 {size})\nfb tex 2d 7\n")
    # Only the desktop runner reads floats back. It takes GLSL ES, but not its extensions.
    text = re.sub(r"GL ES >= .*\nGLSL ES >= .*", "GL >= 3.0\nGLSL >= 1.30", text)
    version = 130 if "#extension" in text else 100
    text = re.sub(r"^(#extension |#version |GL_OES_|GL_EXT_).*\n", "", text, flags=re.M)
    text = text.replace(*PASSTHROUGH)
    text = re.sub(r"^(\[\w+ shader\])$", rf"\1\n#version {version}", text, flags=re.M)
    return re.sub(r"texture2D(\w+)EXT", r"texture\1", text)

"""A GLFW program that shows one shaded triangle. Debian has none for its Wayland build of GLFW."""

import ctypes
import sys
from ctypes import byref, c_char_p, c_double, c_float, c_int, c_void_p

GLFW_CLIENT_API, GLFW_CONTEXT_VERSION_MAJOR, GLFW_OPENGL_ES_API = 0x22001, 0x22002, 0x30002
GLFW_DECORATED = 0x20005
GL_TRIANGLES, GL_FLOAT, GL_RENDERER, GL_COLOR_BUFFER_BIT = 4, 0x1406, 0x1F01, 0x4000
GL_FRAGMENT_SHADER, GL_VERTEX_SHADER = 0x8B30, 0x8B31

SHADERS = {
    GL_VERTEX_SHADER: b"""
        attribute vec2 corner;
        varying vec2 place;
        void main() { place = corner; gl_Position = vec4(corner, 0.0, 1.0); }""",
    GL_FRAGMENT_SHADER: b"""
        precision highp float;
        varying vec2 place;
        void main() {
            gl_FragColor = vec4(0.5 + 0.5 * place, 0.5 + 0.5 * cos(20.0 * length(place)), 1.0);
        }""",
}
CORNERS = (c_float * 6)(-0.9, -0.8, 0.9, -0.6, -0.1, 0.9)


def set_up(gl: ctypes.CDLL) -> None:
    gl.glGetString.restype = c_char_p
    print("GL_RENDERER:", gl.glGetString(GL_RENDERER).decode(), flush=True)
    program = gl.glCreateProgram()
    for stage, source in SHADERS.items():
        shader = gl.glCreateShader(stage)
        gl.glShaderSource(shader, 1, byref(c_char_p(source)), None)
        gl.glCompileShader(shader)
        gl.glAttachShader(program, shader)
    gl.glBindAttribLocation(program, 0, b"corner")
    gl.glLinkProgram(program)
    gl.glUseProgram(program)
    gl.glVertexAttribPointer(0, 2, GL_FLOAT, 0, 0, CORNERS)
    gl.glEnableVertexAttribArray(0)
    gl.glClearColor(*map(c_float, (0.2, 0.2, 0.2, 1)))


def main() -> int:
    glfw, gl = ctypes.CDLL("libglfw.so.3"), ctypes.CDLL("libGLESv2.so.2")
    glfw.glfwCreateWindow.restype = c_void_p
    glfw.glfwInit()
    glfw.glfwWindowHint(GLFW_CLIENT_API, GLFW_OPENGL_ES_API)
    glfw.glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 2)
    glfw.glfwWindowHint(GLFW_DECORATED, 0)
    window = c_void_p(glfw.glfwCreateWindow(640, 480, b"Triangle", None, None))
    if not window:
        message = c_char_p()
        glfw.glfwGetError(byref(message))
        print(f"GLFW made no window: {message.value!r}", file=sys.stderr)
        return 1
    glfw.glfwMakeContextCurrent(window)
    set_up(gl)
    width, height = c_int(), c_int()
    while not glfw.glfwWindowShouldClose(window):
        glfw.glfwGetFramebufferSize(window, byref(width), byref(height))
        gl.glViewport(0, 0, width, height)
        gl.glClear(GL_COLOR_BUFFER_BIT)
        gl.glDrawArrays(GL_TRIANGLES, 0, 3)
        glfw.glfwSwapBuffers(window)
        glfw.glfwWaitEventsTimeout(c_double(0.1))
    glfw.glfwTerminate()
    return 0


if __name__ == "__main__":
    sys.exit(main())

// Gradients, text, opacity, a stencil clip, a layer and a shader, after an animation that ends.
import QtQuick 2.15
import QtQuick.Window 2.15

Window {
    visible: true
    width: 640
    height: 480
    flags: Qt.FramelessWindowHint
    color: "#f4f0e8"

    Rectangle {
        x: 30; y: 30; width: 260; height: 180; radius: 24
        border { width: 4; color: "#203040" }
        gradient: Gradient {
            GradientStop { position: 0; color: "#e04040" }
            GradientStop { position: 1; color: "#f0d040" }
        }
    }
    Rectangle {
        x: 200; y: 120; width: 200; height: 140
        color: "#2060e0"; opacity: 0.6; antialiasing: true; clip: true
        RotationAnimator on rotation { from: 0; to: 20; duration: 200 }
        Text { text: "clipped at the edge"; font.pixelSize: 40; color: "white" }
    }
    Text {
        id: words
        x: 30; y: 310
        text: "Qt Quick"; font.pixelSize: 56; color: "#203040"
    }
    ShaderEffect {
        x: 330; y: 310; width: words.width; height: words.height
        property var source: ShaderEffectSource { sourceItem: words }
        fragmentShader: "
            uniform sampler2D source;
            varying highp vec2 qt_TexCoord0;
            void main() {
                highp vec2 wave = vec2(0.0, 0.1 * sin(qt_TexCoord0.x * 12.0));
                gl_FragColor = vec4(qt_TexCoord0, 0.3, 1.0)
                    * texture2D(source, qt_TexCoord0 + wave).a;
            }"
    }
}

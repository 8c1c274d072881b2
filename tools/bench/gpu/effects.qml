// Shows one of each kind of Qt Quick item that has shaders of its own, and quits.
import QtQuick 2.15
import QtQuick.Window 2.15
import QtQuick.Particles 2.15
import QtQuick.Shapes 1.15

Window {
    visible: true
    width: 320
    height: 320

    Timer { interval: 3000; running: true; onTriggered: Qt.quit() }

    Grid {
        id: grid
        columns: 10
        Rectangle { id: a; width: 32; height: 32; color: "red"; radius: 8 }
        Rectangle { id: b; width: 32; height: 32; color: "blue"; opacity: 0.5; clip: true
                    rotation: 10; Text { text: "clip" } }
        Repeater {
            model: [Text.Normal, Text.Outline, Text.Raised]
            Row {
                Text { text: "a"; style: modelData }
                Text { text: "b"; style: modelData; renderType: Text.NativeRendering }
            }
        }
        Shape {
            width: 32; height: 32
            ShapePath { fillGradient: RadialGradient { centerRadius: 9; GradientStop {} }
                        PathLine { x: 30 } PathLine { y: 30 } }
        }
    }

    ParticleSystem {
        Emitter { emitRate: 100; group: "colored" }
        Emitter { emitRate: 100; group: "turned" }
        ImageParticle { groups: "colored"; source: "qrc:///particleresources/star.png"
                        colorVariation: 1 }
        ImageParticle { groups: "turned"; source: "qrc:///particleresources/star.png"
                        rotationVariation: 90 }
    }

    Component.onCompleted: {
        const modes = ["normal", "addition", "average", "color", "colorBurn", "colorDodge",
                       "darken", "darkerColor", "difference", "divide", "exclusion", "hardLight",
                       "hue", "lighten", "lighterColor", "lightness", "multiply", "negation",
                       "saturation", "screen", "subtract", "softLight"]
        const effects = modes.map(mode => `Blend { foregroundSource: b; mode: "${mode}";`).concat([
            "BrightnessContrast {", "ColorOverlay {", "Colorize {", "Desaturate {",
            "GammaAdjust {", "HueSaturation {", "LevelAdjust {", "ConicalGradient {",
            "LinearGradient {", "RadialGradient {", "Displace { displacementSource: b;",
            "DropShadow { radius: 4; samples: 9;", "InnerShadow { radius: 4; samples: 8;",
            "InnerShadow { radius: 4; fast: true;", "FastBlur { radius: 40;",
            "GaussianBlur { radius: 8; samples: 17;", "GaussianBlur { radius: 2; samples: 5;",
            "MaskedBlur { maskSource: b; radius: 4; samples: 9;",
            "RecursiveBlur { radius: 4; loops: 2;", "DirectionalBlur { length: 8; samples: 8;",
            "RadialBlur { angle: 20; samples: 8;", "ZoomBlur { length: 8; samples: 8;",
            "Glow { radius: 4; samples: 9; spread: 0.5;", "OpacityMask { maskSource: b;",
            "OpacityMask { maskSource: b; invert: true;", "ThresholdMask { maskSource: b;"
        ]).map(start => start + " source: a;").concat([
            "ConicalGradient {", "LinearGradient {", "RadialGradient {",
            "RectangularGlow { glowRadius: 4;"])
        for (const start of effects)
            Qt.createQmlObject(`import QtGraphicalEffects 1.15; ${start} width: 32; height: 32 }`,
                               grid)
    }
}

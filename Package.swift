// swift-tools-version: 6.2
import PackageDescription

let package: Package = Package(
    name: "Martlet",
    platforms: [.iOS(.v16), .macOS(.v13), .tvOS(.v16), .watchOS(.v9)],
    products: [
        .library(name: "Martlet", targets: ["Martlet"]),
        .library(name: "MartletTesting", targets: ["MartletTesting"]),
    ],
    targets: [
        .target(name: "Martlet"),
        .target(name: "MartletTesting", dependencies: ["Martlet"]),
        .executableTarget(name: "Playground", dependencies: ["Martlet", "MartletTesting"], path: "Playground"),
        .testTarget(name: "MartletTests", dependencies: ["Martlet", "MartletTesting"]),
        .testTarget(name: "InteropTests", dependencies: ["Martlet", "MartletTesting"]),
    ],
    swiftLanguageModes: [.v6]
)

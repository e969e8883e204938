// swift-tools-version: 6.2
import PackageDescription

// Only Apple's platforms want the privacy manifest, and a resource would give Linux builds a bundle to carry.
#if canImport(Darwin)
    let resources: [Resource] = [.copy("PrivacyInfo.xcprivacy")]
    let excluded: [String] = []
#else
    let resources: [Resource] = []
    let excluded: [String] = ["PrivacyInfo.xcprivacy"]
#endif

let package = Package(
    name: "Martlet",
    platforms: [.iOS(.v16), .macOS(.v13), .tvOS(.v16), .watchOS(.v9)],
    products: [
        .library(name: "Martlet", targets: ["Martlet"]),
        .library(name: "MartletTesting", targets: ["MartletTesting"]),
    ],
    targets: [
        .target(name: "CCurlShim"),
        .target(
            name: "Martlet", dependencies: [.target(name: "CCurlShim", condition: .when(platforms: [.linux]))],
            exclude: excluded, resources: resources),
        .target(name: "MartletTesting", dependencies: ["Martlet"]),
        .executableTarget(
            name: "Playground", dependencies: ["Martlet", "MartletTesting"], path: "Playground",
            exclude: ["Martlet.playground"]),
        .executableTarget(
            name: "Benchmarks", dependencies: ["Martlet", "MartletTesting"], path: "Tests/Benchmarks",
            exclude: ["websocket-client.py"]),
        .target(name: "TestResolver", path: "Tests/TestResolver"),
        .target(name: "TestWidth", path: "Tests/TestWidth"),
        .testTarget(name: "MartletTests", dependencies: ["Martlet", "MartletTesting", "TestWidth"]),
        .testTarget(name: "InteropTests", dependencies: ["Martlet", "MartletTesting", "TestResolver", "TestWidth"]),
    ],
    swiftLanguageModes: [.v6]
)

// swift-tools-version: 6.2
import PackageDescription

// An app's models, with no views. `.ci/app` builds and runs them with each of these settings.
let newXcodeApp: [SwiftSetting] = [
    .defaultIsolation(MainActor.self), .enableUpcomingFeature("NonisolatedNonsendingByDefault"),
    .enableUpcomingFeature("InferIsolatedConformances"), .enableUpcomingFeature("MemberImportVisibility"),
]
let settings: [String: [SwiftSetting]] = [
    "main-actor-6": newXcodeApp,
    "main-actor-5": newXcodeApp + [.swiftLanguageMode(.v5)],
    "plain-5": [.swiftLanguageMode(.v5)],
]

let package = Package(
    name: "AppModel",
    platforms: [.macOS(.v13)],
    dependencies: [.package(name: "Martlet", path: "../..")],
    targets: [
        .executableTarget(
            name: "App",
            dependencies: ["Martlet", "MartletTesting"].map { .product(name: $0, package: "Martlet") },
            swiftSettings: settings[Context.environment["APP_SETTINGS"] ?? "main-actor-6"])
    ]
)

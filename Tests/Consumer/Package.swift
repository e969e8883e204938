// swift-tools-version: 6.2
import PackageDescription

// A user's package. `.ci/consumer` builds it against a git URL of Martlet.
let package = Package(
    name: "Consumer",
    platforms: [.macOS(.v13)],
    dependencies: [.package(url: Context.environment["MARTLET_GIT_URL"] ?? "", branch: "main")],
    targets: [
        .executableTarget(
            name: "Consumer",
            dependencies: ["Martlet", "MartletTesting"].map { .product(name: $0, package: "Martlet") }),
        .executableTarget(name: "Poller", dependencies: [.product(name: "Martlet", package: "Martlet")]),
        .executableTarget(name: "Soak", dependencies: [.product(name: "Martlet", package: "Martlet")]),
    ]
)

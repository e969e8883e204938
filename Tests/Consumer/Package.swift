// swift-tools-version: 6.2
import PackageDescription

// A user's package. `.ci/consumer` builds it against a git URL of Martlet.
let package = Package(
    name: "Consumer",
    platforms: [.macOS(.v13)],
    dependencies: [.package(url: Context.environment["MARTLET_GIT_URL"] ?? "", branch: "main")],
    targets: ["Consumer", "Soak"].map {
        .executableTarget(name: $0, dependencies: [.product(name: "Martlet", package: "Martlet")])
    }
)

import Martlet

/// `swift run -c release Benchmarks [GROUP...]`. The manual's Performance article gives the method.
///
/// `Benchmarks release [TEXT...]` compares this tree with a release, in the rows whose title contains any of the texts.
/// `Benchmarks build` compares their builds. Both build that release, so they run only when they are named.
@main
struct Benchmarks {
    static let groups: [(name: String, run: @Sendable () async throws -> Void)] = [
        ("requests", requestBenchmarks), ("connections", connectionBenchmarks), ("scale", scaleBenchmarks),
        ("coding", codingBenchmarks), ("models", modelBenchmarks),
        ("transfers", transferBenchmarks), ("sockets", socketBenchmarks), ("cache", cacheBenchmarks),
        ("readers", readerBenchmarks), ("growth", growthBenchmarks),
    ]

    static func main() async throws {
        let arguments = Array(CommandLine.arguments.dropFirst())
        if arguments.count == 2, arguments[0] == "--json-suite" { return try scoreJSONSuite(at: arguments[1]) }
        if arguments == ["build"] { return try await buildBenchmarks() }
        let isChild = arguments.count == 2 && arguments[0] == "--child"
        guard isChild || arguments.first == "release" || Set(arguments).isSubset(of: groups.map(\.name)) else {
            print(
                "The groups are: \(groups.map(\.name).joined(separator: ", ")); or, alone, build or release [TEXT...]")
            exit(2)
        }
        if Nginx.plain.isEmpty {
            exit(try launch(["bash", checkout + "/.ci/with-servers", executable] + arguments, capturing: false).status)
        }
        if isChild { return try await Task.detached { try await runChild(arguments[1]) }.value }
        if arguments.first == "release" {
            return try await Task.detached { try await releaseBenchmarks(matching: arguments.dropFirst()) }.value
        }
        for group in groups where arguments.isEmpty || arguments.contains(group.name) {
            try await Task.detached { try await group.run() }.value
        }
    }

    /// Work whose peak memory matters, or that another build is to do, runs in a process of its own.
    static func runChild(_ name: String) async throws {
        let cost: Cost
        if let row = releaseRows.first(where: { $0.child == name }) {
            // A row that hangs must not hold up the others.
            alarm(120)
            cost = try await row.run()
        } else if let work = isolatedWork[name] {
            cost = try await measure(work)
        } else {
            let names = isolatedWork.keys.sorted() + releaseRows.map(\.child)
            print("The children are: \(names.joined(separator: "; "))")
            exit(2)
        }
        print(cost.cpu, cost.wall, peakMegabytes())
    }
}

let isolatedWork = scaleWork.merging(transferWork) { $1 }.merging(countedWork) { $1 }.merging(socketWork) { $1 }

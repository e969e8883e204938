import Martlet

/// `swift run -c release Benchmarks [GROUP...]`. The manual's Performance article gives the method.
@main
struct Benchmarks {
    static let groups: [(name: String, run: @Sendable () async throws -> Void)] = [
        ("requests", requestBenchmarks), ("connections", connectionBenchmarks), ("scale", scaleBenchmarks),
        ("coding", codingBenchmarks), ("models", modelBenchmarks),
        ("transfers", transferBenchmarks), ("sockets", socketBenchmarks), ("cache", cacheBenchmarks),
        ("growth", growthBenchmarks),
    ]

    static func main() async throws {
        let arguments = Array(CommandLine.arguments.dropFirst())
        if arguments.first == "--child" { return try await Task.detached { try await runChild(arguments[1]) }.value }
        if arguments.count == 2, arguments[0] == "--json-suite" { return try scoreJSONSuite(at: arguments[1]) }
        guard Set(arguments).isSubset(of: groups.map(\.name)) else {
            print("The groups are: \(groups.map(\.name).joined(separator: ", "))")
            exit(2)
        }
        if Nginx.plain.isEmpty {
            let script = URL(fileURLWithPath: #filePath + "/../../../.ci/with-servers").standardized.path
            exit(try launch(["bash", script, executable] + arguments, capturing: false).status)
        }
        for group in groups where arguments.isEmpty || arguments.contains(group.name) {
            try await Task.detached { try await group.run() }.value
        }
    }

    /// Work whose peak memory matters runs in a process of its own.
    static func runChild(_ name: String) async throws {
        guard let work = isolatedWork[name] else {
            print("The children are: \(isolatedWork.keys.sorted().joined(separator: "; "))")
            exit(2)
        }
        let cost = try await measure(work)
        print(cost.cpu, cost.wall, peakMegabytes())
    }
}

let isolatedWork = scaleWork.merging(transferWork) { $1 }.merging(countedWork) { $1 }.merging(socketWork) { $1 }

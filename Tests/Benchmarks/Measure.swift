import Martlet

/// Seconds, and for a child process its peak megabytes.
struct Cost {
    var cpu: Double
    var wall: Double
    var peak = 0.0
}

typealias Work = @Sendable () async throws -> Void

struct WrongResult: Error {
    let file: StaticString
    let line: Int
}

func check(_ condition: Bool, file: StaticString = #fileID, line: Int = #line) throws {
    if !condition { throw WrongResult(file: file, line: line) }
}

enum Nginx {
    static let plain = ProcessInfo.processInfo.environment["MARTLET_NGINX"] ?? ""
    static let tls = ProcessInfo.processInfo.environment["MARTLET_NGINX_TLS"] ?? ""
    static let tlsHTTP1 = ProcessInfo.processInfo.environment["MARTLET_NGINX_TLS_HTTP1"] ?? ""
    /// The scripted server, without TLS.
    static let scripted = ProcessInfo.processInfo.environment["MARTLET_SCRIPTED_PLAIN"] ?? ""

    static func file(_ name: String) -> URL {
        URL(fileURLWithPath: ProcessInfo.processInfo.environment["MARTLET_NGINX_FILES"] ?? "").appendingPathComponent(
            name)
    }

    /// A service that trusts the servers' authority, with a pool of its own on Linux.
    static func service(_ base: String) -> WebService {
        var service = WebService(baseURLString: base)
        #if os(Linux)
            service.transport = CurlTransport(tls: .init(caFile: file("ca.pem")))
        #endif
        return service
    }

    /// Serves that many zeros from a sparse file.
    static func serve(_ name: String, megabytes: Int) throws {
        try Data().write(to: file("www/" + name))
        try FileHandle(forWritingTo: file("www/" + name)).truncate(atOffset: UInt64(megabytes) * 1_000_000)
    }
}

let executable = Bundle.main.executablePath ?? ""

/// Where the `release` group unpacks the release, from the checkout.
let releasedFolder = "/.build/released"

/// The path of the checkout. The copy that is built against the release uses the same one, and so the same servers.
let checkout: String = {
    let package = URL(fileURLWithPath: #filePath + "/../../..").standardized.path
    return package.hasSuffix(releasedFolder) ? String(package.dropLast(releasedFolder.count)) : package
}()

/// User and system time of this process (0), or of its ended children (-1).
func cpuTime(of who: Int32 = 0) -> Double {
    var usage = rusage()
    getrusage(who, &usage)
    return [usage.ru_utime, usage.ru_stime].reduce(0) { $0 + Double($1.tv_sec) + Double($1.tv_usec) / 1e6 }
}

/// Linux only. `getrusage` would report the parent's peak if that were higher.
func peakMegabytes() -> Double {
    let status = (try? String(contentsOfFile: "/proc/self/status", encoding: .utf8)) ?? ""
    let kibibytes = status.split(separator: "\n").first { $0.hasPrefix("VmHWM") }?.filter(\.isNumber)
    return (kibibytes.flatMap { Double($0) } ?? .nan) * 1024 / 1e6
}

func measure(of who: Int32 = 0, _ work: () async throws -> Void) async throws -> Cost {
    let (cpu, start) = (cpuTime(of: who), ContinuousClock.now)
    try await work()
    return Cost(cpu: cpuTime(of: who) - cpu, wall: (.now - start) / .seconds(1))
}

func launch(_ command: [String], capturing: Bool = true) throws -> (status: Int32, output: String) {
    #if os(Linux) || os(macOS)
        let (process, pipe) = (Process(), Pipe())
        process.executableURL = URL(fileURLWithPath: "/usr/bin/env")
        process.arguments = command
        if capturing { process.standardOutput = pipe }
        try process.run()
        let output = capturing ? pipe.fileHandleForReading.readDataToEndOfFile() : Data()
        process.waitUntilExit()
        return (process.terminationStatus, String(decoding: output, as: UTF8.self))
    #else
        throw CocoaError(.featureUnsupported)
    #endif
}

/// One way of doing a piece of work.
struct Contender {
    let name: String
    let run: () async throws -> Cost

    static func here(_ name: String, _ work: @escaping () async throws -> Void) -> Contender {
        Contender(name: name) { try await measure(work) }
    }

    static func child(_ name: String) -> Contender { reporting(name, [executable, "--child", name]) }

    /// A command that prints its own CPU time, wall time and peak.
    static func reporting(_ name: String, _ command: [String]) -> Contender {
        Contender(name: name) {
            let figures = try launch(command).output.split(whereSeparator: \.isWhitespace)
            try check(figures.count == 3)
            let numbers = figures.map { Double($0) ?? .nan }
            return Cost(cpu: numbers[0], wall: numbers[1], peak: numbers[2])
        }
    }

    static func tool(_ name: String, _ command: [String]) -> Contender {
        Contender(name: name) { try await measure(of: -1) { try check(launch(command).status == 0) } }
    }
}

/// Runs the contenders in turn, round after round, and prints medians. Ratios are to the first, within each round.
func compare(
    _ title: String, per count: Int = 1, rounds: Int = 7, warmsUp: Bool = true, _ contenders: [Contender]
) async throws {
    var costs = contenders.map { _ in [Cost]() }
    for round in (warmsUp ? 0 : 1)...rounds {
        for (index, contender) in contenders.enumerated() {
            let cost = try await contender.run()
            if round > 0 { costs[index].append(cost) }
        }
    }
    func median(_ values: [Double]) -> Double { values.sorted()[values.count / 2] }
    let (scale, unit) = count == 1 ? (1e3, "ms") : (1e6 / Double(count), "µs")
    var lines = ["\n\(title)"]
    for (contender, own) in zip(contenders, costs) {
        func column(_ figure: (Cost) -> Double) -> String {
            let ratio = median(zip(own, costs[0]).map { figure($0) / figure($1) })
            return String(format: "%9.1f", median(own.map(figure)) * scale) + " \(unit) "
                + String(format: "(%.2f)", ratio)
        }
        let peak = own[0].peak > 0 ? String(format: "  peak %.0f MB", median(own.map(\.peak))) : ""
        let name = contender.name.padding(toLength: 36, withPad: " ", startingAt: 0)
        lines.append("  \(name) CPU \(column(\.cpu))  wall \(column(\.wall))\(peak)")
    }
    FileHandle.standardOutput.write(Data((lines.joined(separator: "\n") + "\n").utf8))
}

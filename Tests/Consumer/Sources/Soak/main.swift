import Martlet

// `Soak URL batches SIZE COUNT NGINX_FOLDER` or `Soak URL exit ROUND`. `.ci/consumer` runs both.
let arguments = Array(CommandLine.arguments.dropFirst())
let service = WebService(baseURLString: arguments[0])

/// Mixed GETs and POSTs through reloads of nginx. None may fail, reach nginx twice, or stall.
@MainActor func batches(of size: Int, count: Int, nginx folder: String) async throws -> Bool {
    let pid = try String(contentsOfFile: folder + "/nginx.pid", encoding: .utf8).filter(\.isNumber)
    guard let nginx = pid_t(pid) else { return false }
    let run = UUID().uuidString.prefix(8)
    var failures: [String] = []
    var answered = 0
    var slowest = Duration.zero
    var reloads = 0
    var lastReload = ContinuousClock.now
    for first in stride(from: 0, to: count, by: size) {
        if .now - lastReload > .milliseconds(300), kill(nginx, SIGHUP) == 0 {
            reloads += 1
            lastReload = .now
        }
        let start = ContinuousClock.now
        let tasks = (first..<first + size).map { number in
            let id = "\(run)-\(number)"
            let path = "/counted?id=\(id)"
            // Which method leads a batch changes from one to the next.
            let isPost = (number + first / size) % 2 == 0
            return (isPost ? service.POST(path, parameters: ["n": number]) : service.GET(path))
                .responseJSON { (ids: [String]) in if ids == [id] { answered += 1 } }
                .responseError { error in failures.append("\(error)") }
        }
        for task in tasks { await task.finished() }
        slowest = max(slowest, .now - start)
    }
    // nginx logs a request just after its response.
    try await Task.sleep(for: .milliseconds(200))
    let log = try String(contentsOfFile: folder + "/counted.log", encoding: .utf8)
    let seen = log.utf8.split(separator: UInt8(ascii: "\n")).filter { $0.starts(with: run.utf8) }
    let twice = seen.count - Set(seen.map(Array.init)).count
    print(
        "batches of \(size): \(answered) answered, \(failures.count) failed, \(twice) seen twice, \(reloads) reloads,",
        "slowest batch \(Int(slowest / .milliseconds(1))) ms")
    for failure in failures.prefix(10) { print(failure) }
    return answered == count && seen.count == count && twice == 0
}

/// Returns while requests are in their handshake or their body, or have just been cancelled.
func leaveInMidRequest(round: Int, service: WebService) async {
    let delay = Duration.microseconds(round * 373 % 20_000)
    if round % 2 == 0 {
        for _ in 0..<8 { service.GET("/numbers.txt") }
        try? await Task.sleep(for: delay)
        return
    }
    await withTaskGroup { group in
        for _ in 0..<8 { group.addTask { _ = try? await service.stream(.GET, "/numbers.txt").bytes.contains(Data()) } }
        try? await Task.sleep(for: delay)
        group.cancelAll()
    }
}

if arguments[1] == "exit" {
    await leaveInMidRequest(round: Int(arguments[2]) ?? 0, service: service)
} else {
    let isSound = try await batches(of: Int(arguments[2]) ?? 1, count: Int(arguments[3]) ?? 0, nginx: arguments[4])
    exit(isSound ? 0 : 1)
}

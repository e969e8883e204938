import Martlet

private let server = ProcessInfo.processInfo.environment["MARTLET_WEBSOCKETS"] ?? ""

func flood(_ count: Int) -> String { server + "/flood?count=\(count)&size=100" }

func receiveMessages(_ count: Int, compressed: Bool) -> Work {
    {
        var received = 0
        for try await _ in try await WebService().webSocket(flood(count), options: [.Decompress(compressed)]).messages {
            received += 1
        }
        try check(received == count)
    }
}

func roundTrips(_ count: Int, compressed: Bool) -> Work {
    {
        let socket = try await WebService().webSocket(server + "/echo", options: [.Decompress(compressed)])
        var messages = socket.messages.makeAsyncIterator()
        for _ in 0..<count {
            try await socket.send(String(repeating: "a", count: 100))
            try check(await messages.next()?.text?.utf8.count == 100)
        }
        await socket.close()
    }
}

/// Beside the client of Python's `websockets`, against its server.
func socketBenchmarks() async throws {
    let python = ProcessInfo.processInfo.environment["MARTLET_PYTHON"] ?? ""
    let script = URL(fileURLWithPath: #filePath).deletingLastPathComponent().path + "/websocket-client.py"
    for mode in ["plain", "compressed"] {
        try await compare(
            "A million 100-byte messages received, \(mode)", per: 1_000_000, rounds: 3,
            [
                .reporting("Python", [python, script, "receive", flood(1_000_000), "1000000", mode]),
                .here("Martlet", receiveMessages(1_000_000, compressed: mode == "compressed")),
            ])
        try await compare(
            "10,000 round trips, \(mode)", per: 10_000, rounds: 5,
            [
                .reporting("Python", [python, script, "trips", server + "/echo", "10000", mode]),
                .here("Martlet", roundTrips(10_000, compressed: mode == "compressed")),
            ])
    }
    try await compare("1 GB in 64 KB messages", rounds: 1, [.child("a slow reader of messages")])
    try await compare("Idle sockets, each after one echo", rounds: 1, [.child("1 socket"), .child("5000 sockets")])
}

let socketWork: [String: Work] = [
    "a slow reader of messages": {
        var size = 0
        let socket = try await WebService().webSocket(
            server + "/flood?count=15625&size=64000", options: [.Decompress(false)])
        for try await message in socket.messages {
            size += message.data.count
            if size % 6_400_000 == 0 { try await Task.sleep(for: .milliseconds(50)) }
        }
        try check(size == 1_000_000_000)
    },
    "1 socket": { try await holdSockets(1) },
    "5000 sockets": { try await holdSockets(5000) },
]

private func holdSockets(_ count: Int) async throws {
    var sockets: [ServiceSocket] = []
    for _ in 0..<count {
        let socket = try await WebService().webSocket(server + "/echo")
        try await socket.send("hello")
        try check(await socket.messages.first { _ in true }?.text == "hello")
        sockets.append(socket)
    }
    try check(FileManager.default.contentsOfDirectory(atPath: "/proc/self/task").count < 20)
    for socket in sockets { await socket.close() }
}

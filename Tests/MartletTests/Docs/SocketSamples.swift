import Martlet
import MartletTesting

// The manual's samples about WebSockets. They are compiled and not run.

private func webSockets(service: WebService, server: TestServer) async throws {
    let socket = try await service.webSocket("/chat", protocols: ["v1"])
    try await socket.send("hello")
    try await socket.send(json: Brewer(name: "Heron"))
    for try await message in socket.messages {
        if message.text == "bye" { await socket.close() } else { print(try message.decode(Brewer.self)) }
    }
    print(socket.closeCode ?? 0, socket.subprotocol ?? "none")

    for try await socket in service.webSockets("/feed") {
        do {
            try await socket.send(json: ["subscribe": "ales"])
            for try await message in socket.messages { print(try message.json()) }
        } catch let error as ServiceError where error.kind == .connection || error.kind == .timedOut {
            print("Reconnecting:", error)
        }
    }

    server.onWebSocket("/chat") { socket in
        for try await message in socket.messages { try await socket.send(message) }
    }
}

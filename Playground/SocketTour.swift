import Martlet
import MartletTesting

private struct Pour: Codable {
    let tap: Int
    let beer: String
}

@MainActor
func socketTour() async throws {
    let server = try TestServer()
    defer { server.stop() }
    server.onWebSocket("/chat") { socket in
        for try await message in socket.messages { try await socket.send("You said: \(message.text ?? "")") }
    }
    server.on(.GET, "/taps", reply: pouring("Heron", closingWith: 1012), pouring("Plover", closingWith: 1000))
    let taproom = WebService(baseURL: server.url)

    try await stop("A WebSocket") {
        let chat = try await taproom.webSocket("/chat")
        try await chat.send("Cheers")
        for try await message in chat.messages {
            print(message.text ?? "")
            await chat.close()
        }
        try expect(chat.closeCode == 1000)
    }

    var beers: [String] = []
    try await stop("A feed that reconnects when its server restarts") {
        for try await socket in taproom.webSockets("/taps") {
            for try await message in socket.messages {
                let pour: Pour = try message.decode()
                print("Tap \(pour.tap) pours \(pour.beer)")
                beers.append(pour.beer)
            }
            print("Closed with code \(socket.closeCode ?? 0)")
        }
    }
    try expect(beers == ["Heron", "Plover"])
}

private func pouring(_ beer: String, closingWith code: Int) -> Reply {
    .webSocket { socket in
        try await socket.send(json: Pour(tap: 1, beer: beer))
        await socket.close(code: code)
    }
}

//: # Events and WebSockets

import Martlet
import MartletTesting

let server = try TestServer()
let words: [ServerSentEvent] = ["Try", "the", "pale", "ale."].map { ServerSentEvent(data: $0) }
server.on(.GET, "/advice", reply: .events(words, every: .milliseconds(200)))
server.onWebSocket("/chat") { socket in
    for try await message in socket.messages { try await socket.send("You said: \(message.text ?? "")") }
}
let service = WebService(baseURL: server.url)

//: Each event is printed as it arrives. Leaving the loop early would end the request.
for try await event in try await service.stream(.GET, "/advice").events { print(event.data) }

//: A WebSocket comes from the same service. Say something else.
let chat: ServiceSocket = try await service.webSocket("/chat")
try await chat.send("Cheers")
for try await message in chat.messages {
    print(message.text ?? "")
    await chat.close()
}

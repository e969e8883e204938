//: # Retries and tokens

import Martlet
import MartletTesting

//: The server gives these replies in turn.
let server = try TestServer()
server.on(.GET, "/me", reply: .status(401), .status(429, headers: ["Retry-After": "1"]), .text("Hello, Ada"))

//: `.bearer` gets a new token after the 401, and `.retry` waits after the 429. Try taking one of them out.
let tokens = TokenSource(token: .init(value: "old")) { _ in .init(value: "new") }
var service = WebService(baseURL: server.url)
service.middleware = [.retry(), .bearer(tokens), .log(to: { print($0) })]

print(try await service.GET("/me").value.text())

//: [Next: streams](@next)

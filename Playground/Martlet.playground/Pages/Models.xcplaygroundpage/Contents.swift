//: # Models and errors

import Martlet
import MartletTesting

let server = try TestServer()
server.on(.GET, "/brewers", reply: .json([["name": "Heron Ales", "founded": 1998]]))
server.on(.GET, "/brewers/*", reply: .json(["message": "No such brewer"], status: 404))
let service = WebService(baseURL: server.url)

//: Make `founded` a `String`, and read the error.
struct Brewer: Decodable {
    let name: String
    let founded: Int
}

let brewers: [Brewer] = try await service.GET("/brewers").decoded()
print(brewers)

//: A status of 400 or more is an error, which gives the server's reason.
do {
    print(try await service.GET("/brewers/7").decoded(Brewer.self))
} catch {
    print(error.statusCode ?? 0, error)
}

//: [Next: middleware](@next)

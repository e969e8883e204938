//: # Requests
//: Open the package in Xcode, choose the Martlet-Package scheme and My Mac, and run this page. Then change something.

import Martlet
import MartletTesting

//: This server runs inside the playground. It answers with what it was sent.
let server = try TestServer()
server.on(nil, "/api/**") { request in
    .json(["path": JSON(request.path), "state": JSON(request.query["state"] ?? ""), "body": request.bodyJSON])
}

let service = WebService(baseURLString: "\(server.url)/api")

//: A verb starts a request, and handlers run in order. Try another state.
await service.GET("/brewers", parameters: ["state": "New York"])
    .responseJSON { json in print(json) }
    .responseError { error in print(error) }
    .finished()

//: Options shape a request, and `value` awaits its response.
let response: Response = try await service.POST("/brewers", options: [.BodyJSON(["name": "Heron"])]).value
print(response.statusCode, try response.json()["body"])

//: [Next: models](@next)

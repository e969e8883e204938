import Martlet
import MartletTesting

struct Echo: Decodable {
    let args: [String: String]
}

let service = WebService(baseURLString: CommandLine.arguments[1])
var seen: [String: String] = [:]

func kind(_ error: any Error) -> String { (error as? ServiceError).map { "\($0.kind)" } ?? "\(error)" }

let slow = service.GET("/delay/3")
let tasks = [
    service.GET("/get", parameters: ["q": "C++ & Go"]).responseJSON { seen["query"] = $0["args"]["q"].string },
    service.POST("/post", parameters: ["name": "é ale"]).responseJSON { seen["form"] = $0["form"]["name"].string },
    service.POST("/post", options: [.BodyJSON(["a": 1, "b": ["c"]])]).responseJSON { seen["json"] = "\($0["json"])" },
    service.GET("/get?n=5").responseJSON { (echo: Echo) in seen["model"] = echo.args["n"] },
    service.GET("/missing").responseError { error in
        guard let response = (error as? ServiceError)?.response else { return }
        seen["404"] = "\(response.statusCode) \(try response.text().contains("Not Found"))"
    },
    service.GET("/redirect/2").response { _, response in seen["redirect"] = response.url.path },
    service.GET("/delay/3", options: [.Timeout(.milliseconds(300))]).responseError { seen["timeout"] = kind($0) },
    slow.responseError { seen["cancel"] = kind($0) },
]
slow.cancel()
for task in tasks { await task.finished() }

let expected = [
    "query": "C++ & Go", "form": "é ale", "json": #"{"a":1,"b":["c"]}"#, "model": "5", "404": "404 true",
    "redirect": "/get", "timeout": "timedOut", "cancel": "cancelled",
]
for (name, value) in expected.sorted(by: <) { print(seen[name] == value ? "ok" : "WRONG", name, seen[name] ?? "nil") }
exit(seen == expected ? 0 : 1)

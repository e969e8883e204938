import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct ReasonTests {
    static let bodies: [(String, String)] = [
        (#"{"type":"x","title":"No credit","detail":"You have 30."}"#, ": No credit: You have 30."),
        (#"{"message":"Not Found","url":"x"}"#, ": Not Found"),
        (#"{"error":{"code":4,"message":"Bad model"}}"#, ": Bad model"),
        (#"{"error":"Gone","message":"Gone"}"#, ": Gone"),
        (#"{"errors":[{"message":"Unknown field"}]}"#, ": Unknown field"),
        (#"{"name":["Required"],"token":"abc"}"#, #": {"name":["Required"],"token":"REDACTED"}"#),
        ("Too\r\n  slow\u{1B}[0m", ": Too slow [0m"),
        (#"{"message":"Bad key sk-12345678 or hunter2hunter2"}"#, ": Bad key REDACTED or REDACTED"),
        (String(repeating: "é", count: 5000), ": " + String(repeating: "é", count: 100) + "…"),
        (#"{"error":"invalid_token","error_description":"It has expired"}"#, ": invalid_token: It has expired"),
        (#"{"message":"Duplicate key: email is in use"}"#, ": Duplicate key: email is in use"),
        ("Bad token: a1b2c3 was sent", ": Bad token: REDACTED"),
        (
            #"{"Password (old)":"a","user[password]":"b"}"#,
            #": {"Password (old)":"REDACTED","user[password]":"REDACTED"}"#
        ),
        ("user[password]=a,b&c=d", ": user[password]=REDACTED&c=d"),
        ("\u{0}\u{1}binary", ""), ("", ""), (" \n", ""),
    ]

    @Test(arguments: bodies) func aStatusErrorGivesTheServersReason(body: String, reason: String) async {
        let (_, service) = stubbed(reply: .text(body, status: 400))
        let task = service.POST(
            "/a", parameters: ["password": "hunter2hunter2"], options: [.Header("X-API-Key", "sk-12345678")])
        let error = await expectFailure(.status) { try await task.value }
        #expect(error?.description == "The server answered with status 400\(reason) (POST https://h.test/a)")
        #expect(error?.statusCode == 400)
    }

    @Test func itNamesTheURLThatAnswered() async {
        let (stub, service) = stubbed(reply: .status(403))
        stub.on(.GET, "/a", reply: .redirect(to: "https://cdn.test/b?sig=sesame"))
        await expectFailure(.status, "(GET https://h.test/a, answered by https://cdn.test/b?sig=REDACTED)") {
            try await service.GET("/a").value
        }
    }

    @Test func anyErrorSaysWhetherItIsACancellation() {
        let errors: [any Error] = [CancellationError(), URLError(.cancelled), ServiceError(.cancelled, ""), Oops()]
        #expect(errors.map(\.isCancellation) == [true, true, true, false])
        #expect(errors.allSatisfy { $0.statusCode == nil })
    }

    @Test func aLogShowsBodiesAndHarmlessNames() async throws {
        let lines = Log<String>()
        var (_, service) = stubbed(
            reply: .json(["access_token": "sesame", "note": JSON(String(repeating: "a", count: 99))]))
        service.middleware = [.log(bodies: true, maxBodySize: 40, keeping: ["page"]) { lines.add($0) }]
        _ = try await service.POST("/a?page=2&q=ale", parameters: ["user": "ada", "password": "pw"]).value
        #expect(lines.all[0] == "--> POST https://h.test/a?page=2&q=REDACTED\npassword=REDACTED&user=ada")
        #expect(lines.all[1].hasSuffix(#"{"access_token":"REDACTED","note":"aaaaa…"#))
    }
}

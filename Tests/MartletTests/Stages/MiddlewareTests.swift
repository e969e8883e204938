import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct MiddlewareTests {
    @Test func theDesignsStack() async throws {
        struct Teapot: Error {}
        @Sendable func fetchNewToken() async throws -> String { "new" }
        var (stub, service) = stubbed(reply: .status(418))
        let saved = "old"
        service.middleware = [
            .retry(maxAttempts: 3),
            .bearer(token: saved) { expired in try await fetchNewToken() },
            .prepare { request in request.headers["X-Trace"] = UUID().uuidString },
            .process { response in if response.statusCode == 418 { throw Teapot() } },
            .log(),
        ]
        await #expect(throws: Teapot.self) { try await service.GET().value }
        #expect(stub.requests.map { $0.headers.map(\.name) } == [["Authorization", "X-Trace"]])
    }

    @Test func outermostComesFirst() async throws {
        var service = stubbed().1
        let log = Log<Int>()
        service.middleware = [1, 2].flatMap { n -> [any Middleware] in
            [.prepare { _ in log.add(n) }, .process { _ in log.add(-n) }]
        }
        _ = try await service.GET().value
        #expect(log.all == [1, 2, -2, -1])
    }

    @Test func whatMiddlewareChangesIsChecked() async {
        var (stub, service) = stubbed()
        service.middleware = [.prepare { $0.headers["A"] = "b\r\nC: d" }]
        await expectFailure(.invalidRequest, "line break") { try await service.GET().value }
        service.middleware = [.prepare { $0.url = URL(fileURLWithPath: "/dev/null") }]
        await expectFailure(.invalidRequest, "file") { try await service.GET().value }
        #expect(stub.requests.isEmpty)
    }

    @Test func logsAndErrorsKeepSecrets() async {
        let headers: Request.Headers = [
            "Set-Cookie": "s=hunter2", "Link": "</a?k=hunter2>; rel=next", "X-Plain": "shown",
        ]
        var (stub, service) = stubbed(
            "https://u:hunter2@h.test", reply: .text("hunter2", status: 500, headers: headers))
        stub.on(.GET, "/down", reply: .error(ServiceError(.connection, "down")))
        let log = Log<String>()
        service.middleware = [.log(headers: true) { log.add($0) }]
        service.options = [.Query(["q": "hunter2"]), .Header("X-Api-Key", "hunter2"), .Header("Cookie", "hunter2")]
        for path in ["/", "/down"] {
            await service.GET(path).responseError {
                log.add("\($0) \(String(reflecting: $0)) \($0.localizedDescription)")
            }.finished()
        }
        let text = log.all.joined(separator: "\n") + "\(service)"
        #expect(!text.contains("hunter2"))
        for part in ["--> GET https://h.test/?q=REDACTED", "<-- 500 GET", "X-Plain: shown", "<-- failed GET"] {
            #expect(text.contains(part))
        }
    }

    @Test func aCurlCommandIsRedacted() async throws {
        let request = try await sent {
            $0.PUT(
                "/a?q=hunter2",
                options: [.Header("Authorization", "hunter2"), .BodyJSON(["password": "hun\"ter2", "n": 1])])
        }
        #expect(
            request.curlCommand()
                == "curl --globoff --compressed --location --request 'PUT' --header 'Authorization: REDACTED' "
                + #"--header 'Content-Type: application/json' --data-raw '{"n":1,"password":"REDACTED"}' "#
                + "--url 'https://h.test/a?q=REDACTED'")
        #expect(try await sent { $0.POST(options: [.Body(Data([0xFF]))]) }.curlCommand().contains("1 bytes"))
    }

    @Test(arguments: [
        (#"{"password":"'a\"b","n":1}"#, #"{"password":"REDACTED","n":1}"#),
        (#"{"secrets":["]",{"a":1}],"n":1}"#, #"{"secrets":REDACTED,"n":1}"#),
        (#"{"token" : {"value":"S"}}"#, #"{"token" : REDACTED}"#),
        ("a=1&client_secret=S%20&pwd=&b=2", "a=1&client_secret=REDACTED&pwd=&b=2"),
        (#"{"author":"ada","max_tokens":5,"pin_key":12}"#, #"{"author":"ada","max_tokens":5,"pin_key":REDACTED}"#),
    ])
    func secretBodyFieldsAreMaskedWhole(body: String, shown: String) {
        let request = Request(.POST, url: URL(string: "https://h.test")!, body: .init(body.data))
        #expect(request.curlCommand().contains("--data-raw '\(shown)'"), "\(request.curlCommand())")
    }

    @Test func settingsPrintWithoutValues() {
        var service = WebService(environment: .production("https://u:hunter2@h.test", headers: ["A": "hunter2"]))
        service.options = [.Header("A", "hunter2"), .Query(["k": "hunter2"])]
        #expect("\(service.options) \(service.environment!)" == "[Header(A), Query] production")
    }

    #if os(Linux) || os(macOS)
        @Test func aShellReadsACurlCommandAsItWasMeant() async throws {
            let text = "@it's $(echo x) `echo y` \\ \"\u{301}'\u{301}\n!"
            let request = try await sent { $0.POST("/it's", options: [.Header("A", "$HOME'"), .Body(text.data)]) }
            let (shell, pipe) = (Process(), Pipe())
            shell.executableURL = URL(fileURLWithPath: "/bin/sh")
            shell.arguments = ["-c", "curl() { printf '%s\\0' \"$@\"; }; " + request.curlCommand(redacted: false)]
            shell.standardOutput = pipe
            try shell.run()
            let words = pipe.fileHandleForReading.readDataToEndOfFile().split(separator: 0)
            #expect(
                words.contains(text.data) && words.contains("A: $HOME'".data)
                    && words.last == "https://h.test/it's".data)
        }
    #endif
}

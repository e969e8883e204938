import Martlet
import MartletTesting
import Testing

private enum Plan: String, Decodable { case free }

private struct Account: Decodable { let plan: Plan }

/// Secrets whose names give nothing away.
@Suite(.bounded) struct UnknownSecretTests {
    static let jwt = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2lnbmF0dXJl"

    let scratch = try! Scratch()

    /// The log, the command, the dumps and the recording of one POST.
    private func shown(path: String = "/", options: [Request.Option], reply: Reply, keeping names: [String] = [])
        async throws -> (log: String, command: String, dump: String, recording: String)
    {
        let lines = Log<String>()
        var (stub, service) = stubbed(reply: reply)
        service.middleware = [.log(headers: true, bodies: true, keeping: names) { lines.add($0) }]
        service.transport = RecordingTransport(to: scratch["r"], transport: stub, keeping: names)
        let response = try await service.POST(path, options: options).value
        let request = stub.requests[0]
        var text = "\(request.headers)"
        dump((request, response), to: &text)
        return (lines.all.joined(), request.curlCommand(keeping: names), text, scratch["r"].contents ?? "")
    }

    @Test(arguments: ["X-PAT", "CB-ACCESS-SIGN", "Never-Heard-Of"])
    func aRequestHeaderIsShownOnlyIfItIsHarmless(name: String) async throws {
        let (log, command, dump, recording) = try await shown(
            options: [.Header(name, "open-sesame"), .Header("Accept-Language", "cy-GB")],
            reply: .text("You sent open-sesame", headers: ["X-Echo": "open-sesame", "X-Served-By": "edge-7"]))
        for text in [log, command, dump, recording] {
            #expect(text.contains(name))
            #expect(!text.contains("sesame"))
            #expect(text.contains("cy-GB"))
        }
        for text in [log, dump, recording] { #expect(text.contains("edge-7")) }
    }

    @Test func orTheUserListsIt() async throws {
        let (log, command, _, recording) = try await shown(
            options: [.Header("X-Tenant", "brewery-7"), .Header("X-PAT", "open-sesame")],
            reply: .text("Hello brewery-7"), keeping: ["x-tenant"])
        for text in [log, command, recording] {
            #expect(text.contains("X-Tenant: brewery-7"))
            #expect(!text.contains("sesame"))
        }
        for text in [log, recording] { #expect(text.contains("Hello brewery-7")) }
    }

    @Test func headersThatAreCopiedIntoARequestAreARequests() throws {
        let response = Response(headers: ["X-PAT": "sesame"], url: URL(fileURLWithPath: "/"))
        #expect(response.headers.description == "X-PAT: sesame")
        #expect(Request(url: response.url, headers: response.headers).headers.description == "X-PAT: REDACTED")
    }

    @Test func aRecordingStillReplaysWhatRepeatsAHeader() async throws {
        let id = UUID().uuidString
        var (stub, service) = stubbed()
        let byChance: JSON = ["n": 9_735_623_110, "at": "2022-11-28T10:00:00Z", "created_at": 1, "description": "x"]
        stub.on(.GET, "/me", reply: .redirect(to: "/brewery-7/me"))
        stub.on(.GET, "/brewery-7/me", reply: .json(["account": 73_562_311, "id": JSON(id), "other": byChance]))
        service.options = [
            "73562311", "brewery-7", "2022-11-28", "created_at", "id,description", "application/json", id,
        ].enumerated().map { .Header("X-\($0)", $1) }
        service.transport = RecordingTransport(to: scratch["r"], transport: stub)
        _ = try await service.GET("/me").value
        #expect(scratch["r"].contents?.contains("brewery-7") == false)
        service.transport = try ReplayTransport(from: scratch["r"])
        let response = try await service.GET("/me").value
        #expect(try response.json() == ["account": 1, "id": "00000000-0000-0000-0000-000000000000", "other": byChance])
        #expect(response.headers["Content-Type"] == "application/json")
    }

    @Test(arguments: [#"ab\/sesame+&"#, "ab%2Fsesame%2B%26", "ab/sesame+&amp;"]) func noEscapeHidesAnEcho(echo: String)
        async throws
    {
        let (log, _, _, recording) = try await shown(
            options: [.Header("X-PAT", "ab/sesame+&")], reply: .text("no " + echo))
        #expect(!log.contains("sesame"))
        #expect(!recording.contains("sesame"))
    }

    @Test func anErrorKnowsASecretWhereverItWasSent() async throws {
        let secret = "sesame-0123456789"
        var form = MultipartForm()
        form.append(secret, name: "password")
        let places: [[Request.Option]] = [
            [.Header("Authorization", "Basic " + (secret + ":").data.base64EncodedString())],
            [.Header("Authorization", "Token token=\"\(secret)\"")], [.Header("X-PAT", "id=1;sig=" + secret)],
            [.Header("X-Api-Key", secret + " live")], [.Query(["appid": secret])], [.Multipart(form)],
            [.Multipart(form), .CompressBody(true)], [.BodyJSON(["password": secret]), .CompressBody(true)],
            [.BodyJSON(["credentials": ["value": secret]])], [.BodyText("<a><password>\(secret)</password></a>")],
        ]
        let service = stubbed(reply: .text("Unknown " + secret, status: 401)).1
        for options in places {
            await expectFailure(.status, "Unknown REDACTED") { try await service.POST(options: options).value }
        }
    }

    @Test func aHeadersOrdinaryWordsStayInErrorsAndCommands() async throws {
        var (stub, service) = stubbed(reply: .text("No such user name", status: 404))
        service.options = [.Header("X-Fields", "name,status,user"), .Header("X-Dry-Run", "true")]
        await expectFailure(.status, "status 404: No such user name") {
            try await service.POST(options: [.BodyJSON(["on": true])]).value
        }
        #expect(stub.requests[0].curlCommand().contains(#"{"on":true}"#))
    }

    @Test func norDoesALogShowOneThatARedirectHasPutInAPath() async throws {
        let lines = Log<String>()
        var (stub, service) = stubbed()
        stub.on(.GET, "/", reply: .redirect(to: "/orgs/sesame"))
        service.networkMiddleware = [.log(headers: true) { lines.add($0) }]
        _ = try await service.GET(options: [.Header("X-PAT", "sesame")]).value
        #expect(lines.all.count == 4)
        #expect(!lines.all.joined().contains("sesame"))
    }

    @Test(
        arguments: [
            #"{"access":"JWT","refresh":["JWT"]}"#, "a=JWT&b=Bearer%20JWT", "<t>JWT</t>", "It is JWT.",
            #"{"a":"{\"b\":\"x\\nJWT\"}"}"#, #"{"link":"https://h.test/verify/JWT?t=JWT"}"#,
        ],
        [jwt, "eyAiYWxnIjogIkhTMjU2IiB9.eyAiYSI6IDEgfQ.c2lnbmF0dXJl", "eyJhbGciOiJkaXIifQ..aXY.Y2lwaGVy.c2lnbmF0dXJl"])
    func aJWTIsMaskedUnderAnyName(template: String, jwt: String) async throws {
        let body = template.replacingOccurrences(of: "JWT", with: jwt)
        let (path, options) = ("/\(jwt)?t=\(jwt)", [Request.Option.BodyText(body)])
        let (log, command, dump, recording) = try await shown(
            path: path, options: options, reply: .text(body, headers: ["X-Next": jwt]))
        for text in [log, command, dump, recording] {
            #expect(!text.contains("c2lnbmF0dXJl"))
            #expect(!text.contains(jwt.prefix(10)))
        }
        var service = stubbed().1
        service.transport = try ReplayTransport(from: scratch["r"])
        let replayed = try await service.POST(path, options: options).value
        #expect(try replayed.text() == template.replacingOccurrences(of: "JWT", with: "REDACTED"))
    }

    @Test func whatOnlyResemblesOneStaysAndSoDoesOneThatIsListed() async throws {
        let body = #"{"host":"surveyJS.example.com","v":"1.2.3","image":"eyJhIjoxfQ.png","id_token":"\#(Self.jwt)"}"#
        var (stub, service) = stubbed(reply: .text(body))
        service.transport = RecordingTransport(to: scratch["r"], transport: stub, keeping: ["id_token"])
        _ = try await service.GET().value
        service.transport = try ReplayTransport(from: scratch["r"])
        #expect(try await service.GET().value.text() == body)
    }

    @Test func aRecordingOfVersion2IsMatchedWithItsJWTs() async throws {
        let request: JSON = [
            "method": "POST", "url": JSON("https://h.test/\(Self.jwt)"), "headers": [], "text": JSON(Self.jwt),
        ]
        let file: JSON = [
            "version": 2, "rules": ["openNames": [], "secretNames": []],
            "exchanges": [["request": request, "response": ["status": 201, "headers": []]]],
        ]
        var service = stubbed().1
        service.transport = try ReplayTransport(from: scratch.file("r", file.data()))
        #expect(try await service.POST(Self.jwt, options: [.BodyText(Self.jwt)]).value.statusCode == 201)
    }

    @Test(arguments: ["Authorization", "X-PAT"], ["sesame", "sesame" + String(repeating: "0123456789", count: 60)])
    func noErrorRepeatsOne(name: String, secret: String) async throws {
        var (stub, service) = stubbed()
        service.middleware = [.prepare { $0.headers[name] = "Token " + secret }]
        let account = #"{"plan":"\#(secret)"}"#
        stub.on(.GET, "/html", reply: .text(String(repeating: " ", count: 110) + "<p>" + secret))
        stub.on(.GET, "/model", reply: .text(account))
        stub.on(.GET, "/key", reply: .text(#"{"\#(secret)":1}"#))
        stub.on(.GET, "/events", reply: .text("data: \(account)\n\n", headers: ["Content-Type": "text/event-stream"]))
        stub.on(.GET, "/moved", reply: .status(302, headers: ["Location": "https://b.test/\(secret)"]))
        stub.on(.GET, "/\(secret)", reply: .text("No \(secret)", status: 400))
        stub.on(.GET, "/lost") { _ in throw ServiceError(.connection, "Bad line: \(secret)") }
        stub.onWebSocket("/socket") { try await $0.send(account) }

        var errors: [(any Error)?] = await [
            expectFailure(.decoding, "<p>") { try await service.GET("/html").value.json() },
            expectFailure(.decoding, "plan") { try await service.GET("/model").decoded(Account.self) },
            expectFailure(.decoding) { try await service.GET("/key").decoded([String: String].self) },
            expectFailure(.decoding) {
                for try await _ in try await service.stream(.GET, "/model").jsonLines(Account.self) {}
            },
            expectFailure(.decoding) {
                for try await event in service.events("/events") { _ = try event.decode(Account.self) }
            },
            expectFailure(.decoding) {
                for try await message in try await service.webSocket("/socket").messages {
                    _ = try message.decode(Account.self)
                }
            },
            expectFailure(.status, "No ") { try await service.GET("/moved").value },
            expectFailure(.connection, "Bad line") { try await service.GET("/lost").value },
        ]
        let handled = Log<any Error>()
        await service.GET("/model").responseJSON { _ = try $0.decode(Account.self) }.responseError { handled.add($0) }
            .finished()
        errors.append(handled.all.first)
        for (index, error) in errors.enumerated() {
            let error = try #require(error as? ServiceError)
            var text = "\(error) \(error.message) \(error.localizedDescription)"
            dump(error, to: &text)
            #expect(!text.contains("sesa"), "\(index)")
        }
    }
}

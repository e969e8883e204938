import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct SecretTests {
    static let bodies: [String] = [
        #"{"url":"https://b.test/o?X-Amz-Credential=a&X-Amz-Signature=sesame"}"#,
        #"{"url":"https:\/\/b.test\/o?se=1\u0026sig=sesame"}"#, #"{"dsn":"postgres://u:sesame@db.test/x"}"#,
        "<R><SecretAccessKey>sesame</SecretAccessKey></R>", "<s:Password t=\"x\"><![CDATA[se<sesame]]></s:Password>",
        "<Url>https://b.test/o?a=1&amp;sig=sesame</Url>", #"{"passcode":735623}"#,
        #"{"payload":"{\"inner\":\"{\\\"password\\\":\\\"sesame\\\"}\",\"passcode\":735623}"}"#,
        #"{"soap":"\u003cpassword\u003esesame\u003c/password\u003e"}"#, "a=1&data=%7B%22password%22%3A%22sesame%22%7D",
        "a=1&data=%7B%22password%22%3A%22sesame%22%7D\n", "p=a%3D1%26password%3Dsesame",
        #"{"u":"/dl?access_token=sesame"}"#, #"{"u":"https://a.test/cb#access_token=sesame"}"#,
        #"{"u":"/b?sv=1&sig=sesame"}"#,
        #"{"c":"Server=a;Password=sesame;"}"#, #"{"query":"mutation { login(password: \"sesame\") { id } }"}"#,
        #"{"m":"bad request: {\"password\": \"sesame\"}"}"#, #"{"x":"<a password=\"sesame\"/>"}"#,
        #"{"passcode":[735623]}"#,
        "<r>&lt;password&gt;sesame&lt;/password&gt;</r>", "<r>{&quot;password&quot;:&quot;sesame&quot;}</r>",
        "<password><value>sesame</value></password>", #"<password value="sesame"/>"#,
        #"<p name="password" value="sesame"/>"#,
    ]

    @Test(arguments: bodies) func noneReachesARecordingALogOrACommand(body: String) async throws {
        let scratch = try Scratch()
        let lines = Log<String>()
        var (stub, service) = stubbed(reply: .text(body))
        service.middleware = [.log(bodies: true) { lines.add($0) }]
        service.transport = RecordingTransport(to: scratch["r"], transport: stub)
        _ = try await service.POST(options: [.BodyText(body)]).value
        for shown in [scratch["r"].contents ?? "", stub.requests[0].curlCommand(), lines.all.joined()] {
            #expect(!shown.contains("sesame"))
            #expect(!shown.contains("735623"))
            #expect(shown.contains(body.prefix(2).filter { $0 != "\"" }))
        }
        service.transport = try ReplayTransport(from: scratch["r"])
        let replayed = try await service.POST(options: [.BodyText(body)]).value
        if body.hasPrefix("{") { #expect(try replayed.json().members.count == 1) }
    }

    @Test(arguments: [
        #"{"total_tokens":12,"avatar":"https://a.test/u?v=4","note":"50% \"off\""}"#,
        "<Contents><Key>ale.txt</Key><Size>1</Size></Contents>", "q=a%20b&page=2",
        #"{"image":"AAjwtAAA==","note":"Invalid token: it expired. Lost your password? Ask."}"#, "<r>a &lt; b</r>",
    ])
    func whatIsNoSecretIsRecordedAsItIs(body: String) async throws {
        let scratch = try Scratch()
        var (stub, service) = stubbed(reply: .text(body))
        service.transport = RecordingTransport(to: scratch["r"], transport: stub)
        _ = try await service.GET().value
        service.transport = try ReplayTransport(from: scratch["r"])
        #expect(try await service.GET().value.text() == body)
    }

    @Test(arguments: [String.Encoding.isoLatin1, .utf16LittleEndian]) func noCharsetOrHeaderHidesOne(
        encoding: String.Encoding
    ) async throws {
        let scratch = try Scratch()
        let body = try #require(#"{"name":"é","access_token":"sesame"}"#.data(using: encoding))
        var (stub, service) = stubbed(
            reply: .data(body, headers: ["Operation-Location": "https://b.test/o?sig=sesame"]))
        service.transport = RecordingTransport(to: scratch["r"], transport: stub)
        #expect(try await !service.GET().value.headers.description.contains("sesame"))
        #expect(scratch["r"].contents?.contains("sesame") == false)
        service.transport = try ReplayTransport(from: scratch["r"])
        #expect(try await service.GET().value.json() == ["name": "é", "access_token": "REDACTED"])
    }

    @Test func aSignedURLFromARecordingCanBeFollowed() async throws {
        let scratch = try Scratch()
        var (stub, service) = stubbed(reply: .text("file"))
        stub.on(.GET, "/link", reply: .json(["url": "https://b.test/o?se=1&sig=sesame"]))
        func follow() async throws -> String {
            try await service.GET(service.GET("/link").value.json()["url"].decode()).value.text()
        }
        service.transport = RecordingTransport(to: scratch["r"], transport: stub)
        _ = try await follow()
        service.transport = try ReplayTransport(from: scratch["r"])
        #expect(try await follow() == "file")
    }

    /// Version 1 left these bodies as they were, and its requests must still be found.
    @Test func aRecordingOfVersion1IsMatchedByItsOwnRules() async throws {
        let scratch = try Scratch()
        let body = #"{"passcode":12,"xml":"<password>a</password>"}"#
        let request: JSON = ["method": "POST", "url": "https://h.test", "headers": [], "text": JSON(body)]
        let file: JSON = [
            "version": 1, "rules": ["openNames": [], "secretNames": []],
            "exchanges": [["request": request, "response": ["status": 201, "headers": []]]],
        ]
        var service = WebService(baseURLString: "https://h.test")
        service.transport = try ReplayTransport(from: scratch.file("r", file.data()))
        #expect(try await service.POST(options: [.BodyText(body)]).value.statusCode == 201)
    }

    @Test func dumpAndPrintShowNone() async throws {
        var (stub, service) = stubbed(
            "https://u:sesame@h.test?k=sesame", reply: .text("x", status: 400, headers: ["Set-Cookie": "s=sesame"]))
        var form = MultipartForm()
        form.append(json: ["password": "sesame"], name: "login")
        service.options = [.Header("X-Key", "sesame"), .Query(["q": "sesame"]), .Context("sesame"), .Multipart(form)]
        service.cookies = CookieJar()
        stub.on(.GET, "/", reply: .text("x", headers: ["Cache-Control": "max-age=60"]))
        let task = service.POST(options: [.BodyText("sesame")])
        let error = await expectFailure(.status) { try await task.value }
        _ = try await service.GET().value
        let environment = WebService.Environment.production("https://u:sesame@h.test", headers: ["X-Key": "sesame"])
        let configuration = URLSessionConfiguration.ephemeral
        configuration.httpAdditionalHeaders = ["X-Key": "sesame"]
        var values: [Any?] = [
            service, service.options, service.cookies, service.cookies?.all, form, task, error, error?.response,
            environment,
            service.cache, stub, stub.requests[0], stub.requests[0].headers, stub.requests[0].body,
            stub.requests[0].context,
            WebService(environment: environment), URLSessionTransport(configuration: configuration),
        ]
        #if os(Linux)
            let route = CurlTransport.Route.proxy(URL(string: "http://u:sesame@proxy.test")!)
            let tls = CurlTransport.TLS(
                clientCertificate: .init(file: URL(fileURLWithPath: "/c.pem"), password: "sesame"))
            values += [
                CurlTransport.Route.proxy(URL(string: "u:sesame@proxy.test:1")!), route, tls,
                CurlTransport(route: route),
            ]
        #endif
        for case let value? in values {
            var text = "\(value) \(String(reflecting: value))"
            dump(value, to: &text)
            #expect(!text.contains("sesame"), "\(type(of: value))")
        }
    }
}

import Martlet
import MartletTesting

/// Feeds any bytes to one parser, and checks what must hold whatever they are.
///
/// The seeded property test and libFuzzer (`Tests/Fuzz`) both run these, so this file imports no test framework.
enum ParserTarget: String, CaseIterable {
    case json, model, url, head, date, cookie, link, events, image, cache, resume, frames, http1, http2

    struct Broken: Error { let line: Int }

    var seeds: [Data] {
        let texts: [String] =
            switch self {
            case .json:
                [
                    #"{"name":"a\u00e9\ud83d\ude00","n":[-1.5e10,0,true,null,{"k":12345678901234567890}]}"#,
                    "\u{FEFF}[\"é\"]", #"["12e-1",{"1":"-0.50","b":[]},"1e2"]"#, #"{"a":["0.10000000000000001",2]}"#,
                ]
            case .model:
                [
                    #"{"user_id":-12,"a":[1.5e3,"\u00e9\n日",true,null,{"a":18446744073709551615}],"a":0.1,}"#,
                    #"[0.30000000000000004,1e-27,{"é":{}},"\ud83d\ude00"]"#,
                ]
            case .url:
                [
                    "https://u:p@bücher.test:8443/a/b?c=%20#d", "http://[::1%25lo]/", "../x/./%2e?y[]=é",
                    "//other.test/\\",
                ]
            case .head:
                [
                    "Cache-Control: max-age=\"5\", no-cache\r\nVary: a\r\nAge: 1\r\nETag: W/\"x\"\r\nRetry-After: 7",
                    "Content-Type: a/b; charset=utf-16\r\nContent-Disposition: a; filename*=UTF-8''%C3%A9.txt\r\n folded",
                ]
            case .date:
                ["2024-03-01T11:00:00.123456+01:00", "Fri, 01 Mar 2024 10:00:07 GMT", "Fri Mar  1 10:00:07 2024"]
            case .cookie: ["a=1; Domain=.h.test; Path=/x; Max-Age=50; Secure; Expires=Thu, 01-Jan-70 00:00:01 GMT"]
            case .link: [#"</a,b>; title="x\", y"; rel="prev next", <https://other.test/?p=2>; rel=next"#]
            case .events: ["\u{FEFF}retry: 5\nid: 1\r\nevent: a\rdata: é\ndata\n\n: c\ndata: b\n\n"]
            case .image, .frames, .http2: []
            case .http1:
                [
                    "HTTP/1.1 103 -\r\n\r\nHTTP/1.1 200 OK\r\nA: b\r\n c\r\nKeep-Alive: timeout=5\r\nContent-Length: 2\r\n\r\nhi",
                    "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n2;a=b\r\nhe\r\n3\r\nllo\r\n0\r\nA: b\r\n\r\n",
                ]
            case .cache:
                [
                    #"[{"status":200,"headers":[["Expires","0"],["Age","1"]],"selector":"","requested":1,"received":2e9,"length":2}]}"#
                        + "\nhi"
                ]
            case .resume: [#""length":10,"validator":"\"v1\"","version":1}"# + "\nbytes 5-9/10"]
            }
        if self == .frames { return ScriptedPeer.samples }
        #if os(Linux)
            if self == .http2 { return [Conversation.sampleFrames] }
        #else
            if self == .http2 { return [Data()] }
        #endif
        return self == .image ? (sampleImages + [sampleIcon]).map(\.data) : texts.map { Data($0.utf8) }
    }

    /// Throws `Broken`, or any error that is not a `ServiceError`.
    func run(_ data: Data, in folder: URL) async throws {
        do { try await feed(data, text: String(decoding: data, as: UTF8.self), folder: folder) } catch is ServiceError {
        }
    }

    /// SHA-256 of "https://h.test/".
    private static let digest = "bb8fb453c9348ac3c95205c824d0517af49d37c12ebc2d3f4f9ad4ae6aff62de"

    private func feed(_ data: Data, text: String, folder: URL) async throws {
        func check(_ condition: Bool, line: Int = #line) throws { if !condition { throw Broken(line: line) } }
        let (stub, home) = (StubTransport(), URL(string: "https://h.test/")!)
        var service = WebService(baseURL: home)
        service.transport = stub
        stub.on(nil, "/**", reply: .status(200))
        switch self {
        case .http1, .http2:
            #if os(Linux)
                let whole = try Conversation.transcripts(of: [data], isHTTP2: self == .http2)
                let cut = try Conversation.transcripts(of: data.map { Data([$0]) }, isHTTP2: self == .http2)
                try check((whole + cut).allSatisfy { $0.endings.count == 1 })
                try check(self == .http2 || whole == cut)
            #endif
        case .frames:
            let whole = try await ScriptedPeer(pieces: [data], extensions: "permessage-deflate").converse(
                limit: 1 << 16)
            let cut = ScriptedPeer(pieces: data.map { Data([$0]) }, extensions: "permessage-deflate")
            try check(await cut.converse(limit: 1 << 16).messages == whole.messages)
            try check(whole.messages.allSatisfy { $0.text.map { Data($0.utf8) } ?? $0.data == $0.data })
        case .json:
            struct Model: Decodable {
                let name: String?
                let n: [JSON]?
            }
            let response = Response(url: home, data: data)
            _ = (
                try? response.decode(Model.self), try? response.decode([Date].self),
                try? response.decode([String: Decimal].self)
            )
            let json = try JSON(data: data)
            func checkLenient<Value: Decodable & Equatable>(_ type: Value.Type) throws {
                let lenient = try? json.decode(type, coding: .snakeCase.lenient { _ in })
                if let strict = try? json.decode(type, coding: .snakeCase) { try check(lenient == strict) }
            }
            try checkLenient([Int8?].self)
            try checkLenient([String: [Double]].self)
            try checkLenient([[Int: Decimal?]].self)
            _ = (json.int, json.double, json.decimal, try? JSONEncoder().encode(json))
            let again = try? JSON(data: json.data(pretty: true))
            try check(again == .some(json) && again?.hashValue == json.hashValue)
        case .model:
            // Blank texts, marks and UTF-16 are settled before a decoder sees them.
            guard "[{".utf8.contains(data.first ?? 0), !data.contains(0), !Agreement.isBeyondFoundation(data) else {
                return
            }
            try Agreement { _ in }.check(Explorer.self, data)
            try Agreement { $0.keyDecodingStrategy = .convertFromSnakeCase }.check(Explorer.self, data)
        case .url:
            var based = WebService(baseURLString: text)
            based.transport = stub
            await based.GET("/x").finished()
            if let url = try? await service.GET("/u/\(segment: text)").value.url {
                try check(url.path(percentEncoded: true).removingPercentEncoding == "/u/" + text && url.query == nil)
            }
            await service.GET(text).finished()
            stub.on(.GET, "/from", reply: .redirect(to: text))
            await service.GET("/from", options: [.Header("X-Key", "k")]).finished()
            for request in stub.requests {
                try check(
                    request.url.absoluteString.utf8.allSatisfy { (0x21..<0x7F).contains($0) } && request.url.user == nil
                )
                try check(request.headers["X-Key"] == nil || request.url.absoluteString.hasPrefix("https://h.test"))
            }
        case .head:
            let server = try TestServer()
            defer { server.stop() }
            server.on(.GET, "/", reply: .raw(Data("HTTP/1.1 200 OK\r\n".utf8) + data + Data("\r\n\r\nhi".utf8)))
            service = WebService(baseURL: server.url)
            service.options = [.FollowRedirects(false)]
            service.middleware = [
                .retry(maxAttempts: 2, clock: InstantClock()) { _, _ in true }, .log(headers: true) { _ in },
            ]
            let response = try await service.GET().value
            let name = response.suggestedFileName
            try check((1...255).contains(name.utf8.count) && !name.utf8.contains(0x2F) && name.utf8.first != 0x2E)
            _ = try response.text()
        case .date:
            _ = Request.Headers(["Date": text]).date(for: "Date")
            let date = try JSON(text).decode(Date.self)
            _ = try await service.GET(parameters: ["d": date]).value
            let again = try? JSON(stub.requests[0].query["d"] ?? "").decode(Date.self)
            try check(again.map { abs($0.timeIntervalSince(date)) < 1e-4 } == true)
        case .cookie:
            let jar = CookieJar()
            jar.store(text, from: URL(string: "https://www.h.test/x/y")!)
            try check(
                ["https://test/x", "https://oh.test/x"].allSatisfy { jar.cookies(for: URL(string: $0)!).isEmpty })
            try check(
                JSONDecoder().decode(CookieJar.self, from: JSONEncoder().encode(jar)).all.map(\.value)
                    == jar.all.map(\.value))
        case .link:
            stub.on(.GET, "/first", reply: .status(200, headers: ["Link": text]))
            service.options = [.Header("X-Key", "k")]
            for try await _ in service.pages("/first") {}
            try check(stub.requests.allSatisfy { ($0.headers["X-Key"] == nil) != $0.isServiceOrigin($0.url) })
        case .events:
            let cut = Int(data.last ?? 0) % (data.count + 1)
            stub.on(
                .GET, "/", reply: .data(data),
                .chunks([data.prefix(cut), data.dropFirst(cut)], every: .microseconds(1)))
            var results: [[ServerSentEvent]] = []
            for _ in 0..<2 { results.append(try await service.stream().events.reduce(into: []) { $0.append($1) }) }
            try check(results[0] == results[1])
        case .image:
            let image = try ResponseImage(data: data)
            try check(image.width > 0 && image.height > 0)
        case .cache:
            // The checksum is made right, or no input would get past it.
            let name = Self.digest + ".martlet-cache"
            let content = Data("{\"name\":\"\(name)\",\"replies\":".utf8) + data
            let crc = ~content.reduce(UInt32.max) { crc, byte in
                (0..<8).reduce(crc ^ UInt32(byte)) { crc, _ in crc >> 1 ^ (crc & 1 == 1 ? 0xEDB8_8320 : 0) }
            }
            try (Data("martlet-cache 1 \(crc)\n".utf8) + content).write(to: folder.appendingPathComponent(name))
            service.cache = try ResponseCache(diskCapacity: 1 << 20, directory: folder)
            let response = try await service.GET("/", options: [.Header("Cache-Control", "max-stale")]).value
            try check(response.data.isEmpty || data.range(of: response.data) != nil)
        case .resume:
            let lines = data.split(separator: 0x0A, omittingEmptySubsequences: false)
            let (file, range) = (
                folder.appendingPathComponent("file"), String(decoding: lines.last ?? Data(), as: UTF8.self)
            )
            try Data("01234".utf8).write(to: file.appendingPathExtension("partial"))
            let record = Data("{\"requested\":\"\(Self.digest)\",\"answered\":\"\(Self.digest)\",".utf8) + lines[0]
            try record.write(to: file.appendingPathExtension("partial.json"))
            stub.on(.GET, "/") { request in
                request.headers["Range"] == nil
                    ? .text("0123456789")
                    : .text("56789", status: 206, headers: ["ETag": "\"v1\"", "Content-Range": range])
            }
            _ = try await service.GET("/", options: [.Download(to: file)]).value
            // Only a range that misstates where its bytes start can give another file.
            try check(Data(contentsOf: file) == Data("0123456789".utf8) || !range.contains("5-"))
        }
    }
}

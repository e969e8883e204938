import Martlet
import MartletTesting
import Testing

/// A body that counts how much of it has been asked for.
private struct Counted: Sequence, IteratorProtocol, Sendable {
    let taken: Log<Int>
    var left: Int

    mutating func next() -> Data? {
        guard left > 0 else { return nil }
        left -= 1
        taken.add(left)
        return Data(count: 1 << 20)
    }
}

@Suite(.bounded) struct StreamTests {
    func stream(_ pieces: [Data], headers: Request.Headers = [:]) async throws -> ResponseStream {
        // The pause lets the reader take each piece by itself.
        try await stubbed(reply: .chunks(pieces, every: .microseconds(100), headers: headers)).1.stream()
    }

    static let text =
        "\u{FEFF}data: é😀\r\ndata:b\r\n\r\n: note\nevent: tick\nid: 7\ndata\n\n\ndata:  two\rid: bad\0\rother: x\r\rid\ndata: z\n\ndata: cut"
    static let events = [
        ServerSentEvent(data: "é😀\nb"), ServerSentEvent(type: "tick", data: "", id: "7"),
        ServerSentEvent(data: " two", id: "7"),
        ServerSentEvent(data: "z"),
    ]

    @Test func cutsChangeNothing() async throws {
        let data = Self.text.data
        let lines = Self.text.dropFirst().split(omittingEmptySubsequences: false, whereSeparator: \.isNewline).map(
            String.init)
        var random = Seeded(state: 5)
        let cuts =
            (0...data.count).map { [$0] }
            + (0..<30).map { _ in (0..<12).map { _ in Int.random(in: 0...data.count, using: &random) }.sorted() }
        for points in cuts {
            let pieces = zip([0] + points, points + [data.count]).map { data[$0..<$1] }
            #expect(try await stream(pieces).events.collected() == Self.events, "\(points)")
            #expect(try await stream(pieces).lines.collected() == lines, "\(points)")
        }
    }

    @Test func jsonLinesAndCharsets() async throws {
        let good = "{\"name\":\"a\"}\r\n\n \n{\"name\":\"b\"}".data
        #expect(try await stream([good]).jsonLines(Brewer.self).collected().map(\.name) == ["a", "b"])
        #expect(try await stream(["null\n1\n".data]).jsonLines(JSON.self).collected() == [.null, 1])
        var names: [String] = []
        await expectFailure(.decoding, "Line 5 of the stream") {
            for try await brewer in try await stream([good, "\n{}\n".data]).jsonLines(Brewer.self) {
                names.append(brewer.name)
            }
        }
        #expect(names == ["a", "b"])
        #expect(
            try await stream([Data([0xE9])], headers: ["Content-Type": "a/b; charset=latin1"]).lines.collected() == [
                "é"
            ])
        await expectFailure(.decoding, "UTF-8") { try await stream([Data([0xE9])]).lines.collected() }
    }

    @Test(arguments: [String.Encoding.utf16LittleEndian, .utf16BigEndian, .utf32LittleEndian, .utf32BigEndian])
    func wideLinesAreReadWhereverTheyAreCut(encoding: String.Encoding) async throws {
        // U+0A0D holds the bytes of CR and LF.
        let lines = [#"{"name":"\#u{0A0D}😀"}"#, "", #"{"name":"é"}"#]
        let data = try #require(("\u{FEFF}" + lines.joined(separator: "\r\n")).data(using: encoding))
        let type: Request.Headers = ["Content-Type": "text/plain; charset=latin1"]
        let cuts = (1..<data.count).map { [data.prefix($0), data.dropFirst($0)] }
        for pieces in cuts + [data.map { Data([$0]) }] {
            #expect(try await stream(pieces, headers: type).lines.collected() == lines)
            #expect(try await stream(pieces).jsonLines(Brewer.self).collected().map(\.name) == ["\u{0A0D}😀", "é"])
        }
        await expectFailure(.decoding, "UTF-") { try await stream([data.dropLast()]).lines.collected() }
        #expect(try await stream([try #require("\u{FEFF}".data(using: encoding))]).lines.collected() == [])
    }

    @Test func wideTextIsRefusedWithoutAMarkOrAsEvents() async throws {
        let type: Request.Headers = ["Content-Type": "text/plain; charset=utf-16le"]
        await expectFailure(.decoding, "byte-order mark") {
            try await stream([Data([0x61, 0])], headers: type).lines.collected()
        }
        await expectFailure(.decoding, "UTF-16") {
            try await stream([Data([0xFF, 0xFE, 0x0A, 0])]).events.collected()
        }
    }

    static let diagnosis =
        "Code: 395. DB::Exception: Value passed to 'throwIf' function is non-zero: while executing 'FUNCTION "
        + "throwIf(equals(number, 2))'. (FUNCTION_THROW_IF_VALUE_IS_NON_ZERO) (version 24.8)"

    /// The message for a stream whose second line is `line`.
    func message(for line: String, options: [Request.Option] = []) async -> String? {
        let service = stubbed(reply: .text("{\"name\":\"a\"}\n\(line)\n")).1
        return await expectFailure(.decoding) {
            try await service.stream(options: options).jsonLines(Brewer.self).collected()
        }?.message
    }

    @Test func aBadLineIsQuotedWithOnePosition() async {
        #expect(
            await message(for: Self.diagnosis)
                == "Line 2 of the stream: Invalid JSON at column 1: expected a value (line starts: \(Self.diagnosis))")
        let json = #"{"exception": "\#(Self.diagnosis)"}"#
        #expect(
            await message(for: json)
                == "Line 2 of the stream: Cannot decode Brewer: name is missing (line starts: \(json))")
        #expect(await message(for: "\u{1}") == "Line 2 of the stream: Invalid JSON at column 1: expected a value")
    }

    @Test func aQuotedLineIsShortAndHasNoSecrets() async throws {
        let key = Request.Option.Header("X-ClickHouse-Key", "open-sesame")
        let echoed = try #require(await message(for: "Code: 516. Wrong: open-sesame", options: [key]))
        #expect(echoed.hasSuffix("(line starts: Code: 516. Wrong: REDACTED)"))
        let field = try #require(await message(for: #"{"password":"hunter2"}"#))
        #expect(field.hasSuffix(#"(line starts: {"password":"REDACTED"})"#))
        // The cut falls inside the secret.
        let padding = String(repeating: "x", count: 195)
        let long = try #require(await message(for: padding + "open-sesame" + padding, options: [key]))
        #expect(long.hasSuffix("(line starts: \(padding)REDAC…)"))
    }

    @Test func aStreamIsReadOnce() async throws {
        let stream = try await stream(["a".data])
        #expect(try await stream.bytes.collected() == ["a".data])
        await expectFailure(.invalidRequest, "once") { try await stream.lines.collected() }
    }

    @Test(arguments: Wire.allCases) func aPostStreamsAfterRetryAndRedirect(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        service.middleware = [.bearer(token: "A") { _ in "B" }]
        server.on(
            .POST, "/chat", reply: .status(401), .redirect(to: "/v2", status: 307), .text("slow down", status: 429))
        server.on(.POST, "/v2", reply: .events(Self.events.dropLast()))
        let prompt = Brewer(name: "q")
        let stream = try await service.stream(.POST, "/chat", options: [.BodyJSON(prompt)])
        #expect(try await stream.events.collected() == Self.events.dropLast() && stream.response.statusCode == 200)
        #expect(
            await expectFailure(.status) { try await service.stream(.POST, "/chat") }?.response?.data
                == "slow down".data)
    }

    @Test(arguments: Wire.allCases) func everyWayOutClosesTheConnection(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(.GET, "/", reply: .chunks(["one\n", "two\n"]).stalled(after: 4))
        func closed() async throws { try await eventually { server.openConnectionCount == 0 } }

        let held = try await service.stream()
        for try await line in held.lines where line == "one" { break }
        try await closed()
        #expect(held.response.statusCode == 200)

        let head = try await service.stream().response
        try await closed()
        #expect(head.statusCode == 200)

        let cancelled = try await service.stream()
        let reader = Task { try await cancelled.lines.collected() }
        reader.cancel()
        await expectFailure(.cancelled) { try await reader.value }
        try await closed()

        for option in [Request.Option.Timeout(.milliseconds(100)), .IdleTimeout(.milliseconds(100))] {
            await expectFailure(.timedOut) { try await service.stream(options: [option]).lines.collected() }
            try await closed()
        }
    }

    @Test(arguments: Wire.allCases) func aCutStreamGivesItsBytesAndThenAnError(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(.GET, "/", reply: .chunks(["one\n", "two\n"]).cut(after: 6))
        var lines: [String] = []
        await expectFailure(.connection) {
            for try await line in try await service.stream().lines { lines.append(line) }
        }
        #expect(lines == ["one"])
    }

    #if os(Linux)
        @Test func aSlowReaderHoldsTheServerBack() async throws {
            let ((server, service), taken) = (try Wire.curl.connect(), Log<Int>())
            server.on(.GET, "/", reply: .chunks(Counted(taken: taken, left: 100)))
            let stream = try await service.stream()
            #expect(try await settled { taken.all.count } < 40)
            #expect(try await stream.bytes.reduce(0) { $0 + $1.count } == 100 << 20)
        }

        @Test func aBombIsDecodedInSmallPieces() async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(.GET, "/", reply: .data(Compressed.bomb, headers: ["Content-Encoding": "br"]))
            let sizes = try await service.stream().bytes.map(\.count).collected()
            #expect(sizes.reduce(0, +) == 64 << 20 && sizes.allSatisfy { $0 <= 1 << 20 })
        }

        @Test func aTransportThatCannotPauseFailsAndDropsNothing() async throws {
            let (server, service) = try Wire.session.connect()
            // The server never ends the body, so the connection closes only once the client has given up. Foundation
            // may read far ahead of its delegate.
            server.on(.GET, "/", reply: .chunks(Counted(taken: Log(), left: 101)).stalled(after: 100 << 20))
            let stream = try await service.stream()
            try await eventually { server.openConnectionCount == 0 }
            await expectFailure(.tooLarge, "cannot pause") { try await stream.bytes.reduce(0) { $0 + $1.count } }
        }
    #endif

    @Test func aDataSourceStreamsWhole() async throws {
        var (server, service) = try Wire.session.connect()
        server.on(.GET, "/", reply: .chunks(["a\n", "b"]))
        service.dataTaskSource = URLSession.shared
        #expect(try await service.stream().lines.collected() == ["a", "b"])
    }
}

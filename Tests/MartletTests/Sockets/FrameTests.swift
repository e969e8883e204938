import Martlet
import Testing

/// RFC 6455 and RFC 7692, on bytes that are written out.
@Suite(.bounded) struct FrameTests {
    static let before = frame(0x81, "before".utf8)

    static let faults: [(name: String, bytes: Data, code: Int)] = [
        ("RSV1", frame(0xC1), 1002), ("RSV2", frame(0xA1), 1002), ("RSV3", frame(0x91), 1002),
        ("opcode 3", frame(0x83), 1002), ("opcode 11", frame(0x8B), 1002),
        ("a mask", Data([0x81, 0x81, 1, 2, 3, 4, 0]), 1002),
        ("a long ping", frame(0x89, statedLength: 126), 1002), ("a ping in fragments", frame(0x09), 1002),
        ("a stray continuation", frame(0x80), 1002), ("a message in a message", frame(0x01) + frame(0x81), 1002),
        ("a negative length", Data([0x82, 127, 0x80, 0, 0, 0, 0, 0, 0, 0]), 1002),
        ("half a code", frame(0x88, [3]), 1002), ("code 999", closeFrame(999), 1002),
        ("code 1004", closeFrame(1004), 1002), ("code 1005", closeFrame(1005), 1002),
        ("code 1006", closeFrame(1006), 1002), ("code 1015", closeFrame(1015), 1002),
        ("code 2999", closeFrame(2999), 1002), ("code 5000", closeFrame(5000), 1002),
        ("a bad reason", frame(0x88, [3, 0xE8, 0xFF]), 1007), ("a surrogate", frame(0x81, [0xED, 0xA0, 0x80]), 1007),
        ("an overlong form", frame(0x81, [0xC0, 0x80]), 1007), ("a cut character", frame(0x81, [0x61, 0xC3]), 1007),
        ("bad text in an unfinished frame", frame(0x01, [0xF4, 0x90], statedLength: 100), 1007),
        ("a large head", frame(0x82, statedLength: 16 << 20 + 1), 1009),
        ("the largest head", frame(0x82, statedLength: .max), 1009),
        ("a large sum", frame(0x02, [1]) + frame(0x80, statedLength: 16 << 20), 1009),
    ]

    @Test(arguments: faults.indices) func aFaultGetsItsCloseCode(index: Int) async throws {
        let (name, bytes, code) = Self.faults[index]
        let result = try await ScriptedPeer(pieces: [Self.before + bytes], staysOpen: true).converse()
        #expect(result.texts == ["before"], "\(name)")
        #expect(result.error?.kind == [1002: .connection, 1007: .decoding, 1009: .tooLarge][code], "\(name)")
        #expect(result.sentCode == code, "\(name)")
        #expect(result.closeCode == code, "\(name)")
    }

    @Test(arguments: 0..<20 as Range<UInt64>) func theBytesMayBeCutAnywhere(seed: UInt64) async throws {
        var random = Seeded(state: seed)
        var wire = Data()
        var wanted: [Data] = []
        var pings: [[UInt8]] = []
        for size in [0, 1, 125, 126, 127, 65535, 65536, 7].shuffled(using: &random) {
            let isText = Bool.random(using: &random)
            let payload = isText ? String(repeating: "aé日🍺", count: size / 10).data : random.data(count: size)
            wanted.append(payload)
            let cuts = (0..<Int.random(in: 0...3, using: &random)).map { _ in
                Int.random(in: 0...payload.count, using: &random)
            }
            let bounds = [0] + cuts.sorted() + [payload.count]
            for index in 1..<bounds.count {
                let opcode: UInt8 = index > 1 ? 0 : isText ? 1 : 2
                wire += frame(
                    opcode | (index == bounds.count - 1 ? 0x80 : 0), payload[bounds[index - 1]..<bounds[index]])
                pings.append(Array(random.data(count: .random(in: 0...125, using: &random))))
                wire += frame(0x89, pings.last!) + frame(0x8A, [9])
            }
        }
        wire += closeFrame(4000, "später") + Self.before
        var pieces: [Data] = []
        while !wire.isEmpty {
            pieces.append(wire.prefix([1, 2, 3, 11, 4000].randomElement(using: &random)!))
            wire = wire.dropFirst(pieces.last!.count)
        }
        let result = try await ScriptedPeer(pieces: pieces, staysOpen: true).converse()
        #expect(result.messages.map(\.data) == wanted)
        #expect(result.error == nil)
        #expect(result.sent.filter { $0.first == 0x8A }.map(\.payload) == pings)
        #expect(result.sentCode == 4000)
        #expect(result.closeReason == "später")
    }

    @Test func aByteOrderMarkIsPartOfTheText() async throws {
        let result = try await ScriptedPeer(pieces: [frame(0x81, "\u{FEFF}a".utf8), frame(0x88)], staysOpen: true)
            .converse()
        #expect(result.texts == ["\u{FEFF}a"])
        #expect(result.closeCode == 1005)
        #expect(result.sent.map(\.payload) == [[]])
    }

    @Test(arguments: [Data(), Data([0x81]), frame(0x01, [0x61]), frame(0x82, [1], statedLength: 5)])
    func aLostConnectionIsAnError(rest: Data) async throws {
        let result = try await ScriptedPeer(pieces: [Self.before + rest]).converse()
        #expect(result.texts == ["before"])
        #expect(result.error?.kind == .connection)
        #expect(result.closeCode == 1006)
    }

    @Test func eachFrameHasItsOwnMaskAndItsShortestLength() async throws {
        let peer = ScriptedPeer(staysOpen: true)
        let socket = try await peer.open()
        var random = Seeded(state: 1)
        let payloads = [0, 1, 125, 126, 65535, 65536].map { random.data(count: $0) }
        for payload in payloads { try await socket.send(payload) }
        await socket.close(code: 4001, reason: String(repeating: "é", count: 100))
        let sent = await peer.sent
        #expect(sent.dropLast().map { Data($0.payload) } == payloads)
        #expect(Set(sent.map(\.mask)).count == sent.count)
        #expect(sent.last?.payload == [0x0F, 0xA1] + String(repeating: "é", count: 61).utf8)
        await expectFailure(.connection, "closed") { try await socket.send("late") }
    }

    @Test func aCodeThatCannotBeSentIsLeftOut() async throws {
        for code in [-1, 1005, 70000] {
            let peer = ScriptedPeer(staysOpen: true)
            try await peer.open().close(code: code, reason: "why")
            #expect(await peer.sent.map(\.payload) == [[]])
        }
    }

    @Test func aSilentServerIsGivenUp() async throws {
        let socket = try await ScriptedPeer(staysOpen: true).open([.IdleTimeout(.milliseconds(400))])
        await expectFailure(.timedOut, ".IdleTimeout") { try await socket.texts() }
        #expect(socket.closeCode == 1006)
    }

    static let badHeads: [(String, String?)] = [
        ("Sec-WebSocket-Accept", "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="), ("Sec-WebSocket-Accept", nil), ("Upgrade", "h2c"),
        ("Connection", nil), ("Sec-WebSocket-Protocol", "v9"), ("Sec-WebSocket-Protocol", "v1, v2"),
        ("Sec-WebSocket-Extensions", "x-other"), ("Sec-WebSocket-Extensions", "permessage-deflate, permessage-deflate"),
        ("Sec-WebSocket-Extensions", "permessage-deflate; client_max_window_bits"),
        ("Sec-WebSocket-Extensions", "permessage-deflate; server_max_window_bits=16"),
        ("Sec-WebSocket-Extensions", "permessage-deflate; server_max_window_bits=09"),
        ("Sec-WebSocket-Extensions", "permessage-deflate; server_no_context_takeover=1"),
        ("Sec-WebSocket-Extensions", "permessage-deflate; client_no_context_takeover; client_no_context_takeover"),
        ("Sec-WebSocket-Extensions", "permessage-deflate; other"),
    ]

    @Test(arguments: badHeads) func aWrongHandshakeFails(name: String, value: String?) async throws {
        let peer = ScriptedPeer { $0.headers[name] = value }
        await expectFailure(.connection, "handshake failed") { try await peer.open(protocols: ["v1", "v2"]) }
    }

    @Test func compressionThatWasNotOfferedIsRefused() async throws {
        let peer = ScriptedPeer(extensions: "permessage-deflate")
        await expectFailure(.connection, "not offered") { try await peer.open([.Decompress(false)]) }
    }
}

#if os(Linux)
    @Suite(.bounded) struct CompressedFrameTests {
        private func converse(_ frames: Data..., limit: Int = 16 << 20) async throws -> ScriptedPeer.Conversation {
            let peer = ScriptedPeer(
                pieces: frames + [closeFrame(1000)], extensions: "permessage-deflate", staysOpen: true)
            return try await peer.converse(limit: limit)
        }

        @Test func theExamplesOfTheRFCAreRead() async throws {
            let hello = ScriptedPeer.hello
            let again = frame(0xC1, ScriptedPeer.helloAgain)
            let result = try await converse(
                frame(0xC1, hello), again,
                frame(0x41, hello.prefix(3)), frame(0x89), frame(0x80, hello.dropFirst(3)),
                frame(0xC1, [0x00, 0x05, 0x00, 0xFA, 0xFF] + "Hello".utf8 + [0x00]),
                frame(0xC1, [0xF3, 0x48, 0xCD, 0xC9, 0xC9, 0x07, 0x00, 0x00]), again,
                frame(0xC1, [0xF3, 0x48, 0xCD, 0xC9, 0xC9, 0x07, 0x00]), frame(0x81, "plain".utf8), again,
                frame(0xC1, [0xF2, 0x48, 0x05, 0x00, 0x00, 0x00, 0xFF, 0xFF, 0xCA, 0xC9, 0xC9, 0x07, 0x00]),
                frame(0xC1, [0x00]), frame(0xC1), again)
            #expect(result.texts == Array(repeating: "Hello", count: 7) + ["plain", "Hello", "Hello", "", "", "Hello"])
            #expect(result.error == nil)
        }

        @Test func faultsGetTheirCodes() async throws {
            #expect(try await converse(frame(0xC1, [0xFF, 0xFF, 0xFF])).sentCode == 1007)
            #expect(try await converse(frame(0xC2, ScriptedPeer.hello.prefix(3))).sentCode == 1007)
            #expect(try await converse(frame(0xC9)).sentCode == 1002)
            #expect(try await converse(frame(0x41, [0xF2]), frame(0xC0, [0x48])).sentCode == 1002)
            #expect(try await converse(frame(0xC1, ScriptedPeer.hello), limit: 4).sentCode == 1009)
            #expect(try await converse(frame(0xC1, ScriptedPeer.hello), limit: 5).texts == ["Hello"])
            #expect(try await converse(frame(0xC2, statedLength: 1 << 30)).sentCode == 1009)
        }

        @Test(arguments: [
            "", "; client_no_context_takeover", "; client_max_window_bits=\"9\"", "; client_max_window_bits=8",
        ])
        func whatIsSentKeepsToTheTerms(terms: String) async throws {
            let peer = ScriptedPeer(extensions: "permessage-deflate" + terms, staysOpen: true)
            let socket = try await peer.open()
            var random = Seeded(state: 2)
            let noise = random.data(count: 2000)
            let payloads = [noise, noise, Data(count: 70_000)]
            for payload in payloads { try await socket.send(payload) }
            await socket.close()
            let sent = Array(await peer.sent.dropLast())
            let mayReferBack = terms.isEmpty
            #expect((sent[1].payload.count < 100) == mayReferBack)
            #expect(sent[2].first == (terms.hasSuffix("8") ? 0x82 : 0xC2))
            let echo = Data(sent.map { frame($0.first, $0.payload) }.joined())
            #expect(try await converse(echo).messages.map(\.data) == payloads)
        }

    }
#endif

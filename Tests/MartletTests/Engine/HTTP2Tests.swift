#if os(Linux)
    @testable import Martlet
    import Testing

    /// How each stream flows and ends, by scripted frames.
    @Suite(.bounded) struct HTTP2Tests {
        let conversation = try! Conversation.http2()

        func send(_ frames: H2Frame...) { conversation.receive(Data(frames.flatMap(\.bytes))) }

        func frames(_ kind: H2Frame.Kind) -> [H2Frame] {
            H2Frame.all(in: conversation.written()).filter { $0.kind == kind }
        }

        static let endings: [([H2Frame], String)] = [
            ([.head(1), .body(1, "hi")], "end"), ([.head(1, [":status": "103"]), .head(1, ends: true)], "end"),
            ([.head(1), .body(1, "hi", ends: false), .head(1, ["a": "b"], ends: true)], "end"),
            ([.head(1, [":status": "200", "Connection": " close "], ends: true)], "end"),
            ([.head(1, [":status": "304", "content-length": "5"], ends: true)], "end"),
            ([.head(1), .body(1, "hi", ends: false), .reset(1, code: 0)], "cut short"),
            ([.head(1, [":status": "200", "content-length": "3"]), .body(1, "hi")], "cut short"),
            ([.head(1, [":status": "200", "content-length": "1"]), .body(1, "hi")], "longer than"),
            ([.head(1, ["a": "b"], ends: true)], "no status"), ([.head(1, [":status": "20"])], "not HTTP"),
            ([.head(1, [":status": "200", "a": "b\nc: d"])], "line break"),
            ([.head(1, [":status": "100"], ends: true)], "before its head"),
            ([.head(1, [":status": "100"]), .body(1, "hi")], "before its head"),
            ([.reset(1, code: 7)], "refused"), ([.head(1), .reset(1, code: 7)], "cut short"),
            ([.head(1), .head(1, [":status": "500"], ends: true)], "pseudo-header"),
            ([.head(1), .head(1, ["a": "b"]), .body(1, "hi")], "after its trailers"),
            ([.reset(1, code: 13)], "needsHTTP1"), ([.reset(1, code: 2)], "INTERNAL_ERROR"),
        ]

        @Test func aProxysCredentialsStayBehind() throws {
            let written = try [Request.Headers(), ["Proxy-Authorization": "Basic sesame"]].map { headers in
                let conversation = try Conversation.http2()
                try conversation.start(headers: headers)
                return conversation.written()
            }
            #expect(written[0] == written[1])
        }

        @Test(arguments: endings.indices, [1, 7, 1000]) func aStreamEndsAlone(index: Int, pieceSize: Int) throws {
            let (frames, ending) = Self.endings[index]
            for _ in 0..<2 { try conversation.start() }
            conversation.written()
            let bytes = (frames + [.head(3), .body(3, "other")]).flatMap(\.bytes)
            for start in stride(from: 0, to: bytes.count, by: pieceSize) {
                conversation.receive(Data(bytes.dropFirst(start).prefix(pieceSize)))
                conversation.written()
            }
            #expect(conversation[1].endings.map { $0.contains(ending) } == [true], "\(conversation[1].endings)")
            #expect(conversation[3] == .init(status: 200, body: "other".data, endings: ["end"]))
            #expect(conversation.connection.capacity == 100)
        }

        @Test func theFramesSayWhatMayBeSentAgain() throws {
            for _ in 0..<4 { try conversation.start(.POST) }
            conversation.written()
            try conversation.start(.POST)
            send(.head(1, ends: true), .head(3), .goAway(last: 5))
            conversation.end()
            #expect(
                [1, 3, 5, 7, 9].map { conversation[$0].endings } == [
                    ["end"], ["interrupted"], ["lost"], ["refused"], ["unsent"],
                ])
            #expect(try conversation.start() == -1)
        }

        @Test func aBrokenProtocolEndsEveryStream() throws {
            try conversation.start()
            conversation.written()
            send(.body(0, "no stream"))
            #expect(frames(.goAway).count == 1)
            #expect(conversation[1].endings == ["lost"])
            #expect(conversation.connection.capacity == 0)
        }

        @Test func aGoAwayWithAnErrorDoesNotWaitForTheClose() throws {
            try conversation.start()
            conversation.written()
            send(.goAway(last: 1, code: 9))
            #expect(conversation[1].endings == ["lost"])
        }

        @Test func theHeadOfARefusalStopsTheUpload() throws {
            try conversation.start(.POST, data: Data(count: 200_000))
            conversation.written()
            send(.head(1, [":status": "413"]), .widen(0, by: 1 << 20), .widen(1, by: 1 << 20))
            #expect(frames(.data).isEmpty)
        }

        @Test(arguments: [
            (H2Frame.goAway(last: 1), "end"), (.reset(1, code: 2), "cut off"), (.widen(0, by: 1), "cut off"),
        ])
        func anUploadThatWasAnsweredEarlyStandsOrFallsWithWhatFollows(frame: H2Frame, ending: String) throws {
            let body = Conversation.Body()
            try conversation.start(.POST, body: body)
            conversation.written()
            send(.head(1, [":status": "202"], ends: true))
            body.isWhole = true
            conversation.connection.resumeUpload(1)
            #expect(frames(.ping).count == 1)
            send(frame)
            if frame.kind == .reset { send(H2Frame(.ping, flags: 1, Data(count: 8))) }
            conversation.end()
            #expect(conversation[1].endings.map { $0.contains(ending) } == [true])
        }

        @Test func theCapacityIsTheServers() throws {
            #expect(try HTTP2Connection().capacity == nil)
            #expect(try [1, 5000].map { try Conversation.http2(streams: $0).connection.capacity } == [1, 100])
        }

        @Test(arguments: ["whole", "reset", "cancel", "close"]) func anEarlySuccessWaitsForTheUpload(next: String)
            throws
        {
            let body = Conversation.Body("a".data)
            try conversation.start(.POST, body: body)
            conversation.written()
            send(.head(1, [":status": "202"], ends: true))
            #expect(frames(.reset).isEmpty)
            #expect(conversation[1].endings.isEmpty)
            switch next {
            case "whole": body.isWhole = true
            case "close": conversation.end()
            default: send(.reset(1, code: next == "reset" ? 0 : 8))
            }
            conversation.connection.resumeUpload(1)
            #expect(frames(.data).map(\.endsStream) == (next == "whole" ? [true] : []))
            if next == "whole" {
                #expect(conversation[1].endings.isEmpty)
                send(H2Frame(.ping, flags: 1, Data(count: 8)))
            }
            let ending = next == "whole" || next == "reset" ? "end" : "upload was cut off"
            #expect(conversation[1].endings.map { $0.contains(ending) } == [true])
        }

        @Test(arguments: [true, false]) func aRefusalIsResetUnlessTheServerHasDoneSo(serverResets: Bool) throws {
            try conversation.start(.POST, data: Data(count: 100_000))
            conversation.written()
            let reset = serverResets ? H2Frame.reset(1, code: 0).bytes : Data()
            conversation.receive(H2Frame.head(1, [":status": "413"], ends: true).bytes + reset)
            #expect(conversation[1].endings == ["end"])
            #expect(frames(.reset).count == (serverResets ? 0 : 1))
        }

        @Test func aWindowOpensOnlyForAReader() throws {
            for _ in 0..<40 { try conversation.start() }
            conversation.written()
            let (connection, frame) = (conversation.connection, H2Frame(.data, stream: 1, Data(count: 1 << 14)))
            func receive(megabytes: Int) { for _ in 0..<megabytes * 64 { send(frame) } }
            send(.head(1))
            #expect(connection.unreadLimit(of: 1) == nil)
            receive(megabytes: 1)
            #expect(frames(.windowUpdate).isEmpty)
            #expect(connection.unreadLimit(of: 1) == 256 << 10)
            connection.resume(1, readerKeepsUp: false)
            #expect(frames(.windowUpdate).map(\.number) == [1 << 20])
            connection.resume(1, readerKeepsUp: true)
            #expect(frames(.windowUpdate).map(\.number) == [31 << 20])
            receive(megabytes: 20)
            connection.resume(1, readerKeepsUp: false)
            #expect(frames(.windowUpdate).map(\.number) == [4 << 20])
        }

        @Test func onlyAnUploadWithLeaveToSendWaitsForItsSiblings() throws {
            for _ in 0..<2 { try conversation.start(.POST, data: Data(count: 200_000)) }
            conversation.written()
            #expect(conversation.connection.isWaitingToSend(3))
            send(.widen(0, by: 1 << 20))
            conversation.written()
            #expect([1, 3].map(conversation.connection.isWaitingToSend) == [false, false])
        }

        @Test func lateFramesOfACancelledStreamHarmNothing() throws {
            for _ in 0..<2 { try conversation.start() }
            conversation.written()
            send(.head(1))
            conversation.connection.cancel(1)
            #expect(frames(.reset).map(\.stream) == [1])
            for _ in 0..<5000 { send(.body(1, "late", ends: false)) }
            conversation.written()
            send(.head(3, ends: true))
            #expect(conversation[3].endings == ["end"])
        }

        @Test func aConnectionIsLeftBeforeItsResetsLookLikeAnAttack() throws {
            for _ in 0..<100 {
                #expect(conversation.connection.capacity == 100)
                let stream = try conversation.start()
                conversation.written()
                conversation.connection.cancel(stream)
            }
            #expect(conversation.connection.capacity == 0)
        }
    }
#endif

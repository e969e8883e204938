import Testing

@testable import Martlet

/// A socket's pings and waits, on a clock that the test moves. Its alarms may be half a second late.
@Suite(.bounded) struct SocketTimerTests {
    /// One end of a socket with an idle timeout of 60 s. The test plays its transport.
    struct End {
        let clock = AlarmClock(stoppedAt: .now)
        let channel: FrameChannel
        let backlog = Locked(0)
        /// The first byte of each write.
        let written = Log<UInt8>()

        init(isClient: Bool = true) {
            channel = FrameChannel(
                isClient: isClient, idleTimeout: .seconds(60), maxMessageSize: 1 << 20, compression: nil, clock: clock)
            channel.attach(countBacklog: { [backlog] in backlog.current }, onChange: {})
        }

        func receive(_ data: Data) { data.withUnsafeBytes(channel.receive) }

        func send(size: Int) async throws { try await channel.send(.init(data: Data(count: size), isText: false)) }

        func write() { while let first = channel.takeOutput()?.first { written.add(first) } }

        func pass(seconds: Int) {
            write()
            for _ in 0..<2 * seconds {
                clock.advance(by: .milliseconds(500))
                write()
            }
        }
    }

    static let ping: UInt8 = 0x89
    static let pong: UInt8 = 0x8A
    let client = End()

    @Test func aQuietSocketIsPingedAfterHalfItsIdleTimeout() {
        for round in 0..<10 {
            client.pass(seconds: 29)
            #expect(client.written.all.count == round)
            client.pass(seconds: 2)
            #expect(client.written.all == Array(repeating: Self.ping, count: round + 1))
            client.receive(frame(Self.pong))
        }
        #expect(client.channel.ending == nil)
    }

    @Test func aPingWithNoAnswerEndsTheSocket() {
        client.pass(seconds: 59)
        #expect(!client.channel.isOver)
        client.pass(seconds: 2)
        #expect(client.channel.isOver)
        #expect(client.channel.ending?.error?.kind == .timedOut)
        #expect(client.channel.ending?.status.code == 1006)
    }

    @Test func aProcessThatWasSuspendedPingsBeforeItGivesUp() {
        client.clock.advance(by: .seconds(3600))
        client.pass(seconds: 29)
        #expect(client.written.all == [Self.ping])
        #expect(!client.channel.isOver)
    }

    @Test func aLateReaderIsNotTheServersSilence() async throws {
        for _ in 0..<110 { client.receive(frame(0x82, Data(count: 10_000))) }
        client.receive(closeFrame(1000))
        #expect(!client.channel.wantsInput)
        client.pass(seconds: 600)
        var count = 0
        while try await client.channel.receive() != nil {
            count += 1
            _ = client.channel.wantsInput
        }
        #expect(count == 110)
        #expect(client.channel.ending?.status.code == 1000)
    }

    @Test func aTestServerWaitsForItsAnswerAndThenHangsUp() {
        let server = End(isClient: false)
        server.channel.close(.normal)
        server.pass(seconds: 600)
        #expect(!server.channel.isOver)
        server.receive(Data(Frame.bytes(.close, Data(), isMasked: true)))
        #expect(server.channel.isOver)
    }

    @Test func aCloseWaitsFiveSecondsForItsAnswer() {
        client.channel.close(.normal)
        client.pass(seconds: 4)
        #expect(!client.channel.isOver)
        client.pass(seconds: 2)
        #expect(client.channel.isOver)
        #expect(client.channel.ending?.status.code == 1000)
    }

    @Test func afterItsAnswerTheServerHasASecondToHangUp() {
        client.channel.close(.normal)
        client.pass(seconds: 1)
        client.receive(closeFrame(1000))
        client.clock.advance(by: .milliseconds(900))
        #expect(!client.channel.isOver)
        client.pass(seconds: 1)
        #expect(client.channel.isOver)
    }

    @Test func aCloseWaitsWhileItsMessagesAreBeingDelivered() async throws {
        try await client.send(size: 10_000)
        client.write()
        client.backlog.withLock { $0 = 10_000 }
        client.channel.close(.normal)
        for _ in 0..<9 {
            client.backlog.withLock { $0 -= 1000 }
            client.pass(seconds: 4)
        }
        #expect(!client.channel.isOver)
        client.pass(seconds: 11)
        #expect(client.channel.ending?.status.code == 1006)
    }

    @Test func answersToEarlierMessagesExtendACloseUpToTheIdleTimeout() async throws {
        try await client.send(size: 1)
        client.channel.close(.normal)
        for round in 1...17 {
            client.pass(seconds: 4)
            client.receive(frame(0x82))
            #expect(client.channel.isOver == (round > 15))
        }
    }

    @Test func sendersThatWaitForRoomLearnOfALostConnection() async throws {
        try await client.send(size: 1 << 20)
        let senders = (0..<3).map { _ in Task { try await client.send(size: 1) } }
        try await Task.sleep(for: .milliseconds(10))
        client.channel.disconnect()
        for sender in senders { await expectFailure(.connection) { try await sender.value } }
    }
}

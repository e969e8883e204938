import MartletTesting
import Testing

@testable import Martlet

/// The socket for Apple's platforms, on a task that does only what the test tells it to, and a clock that the test moves.
@Suite(.bounded) struct SessionSocketTests {
    final class ManualTask: SocketTask {
        let listeners = Log<@Sendable (SocketTaskEvent) -> Void>()
        let receives = Log<@Sendable (Result<ServiceSocket.Message, any Error>) -> Void>()
        let sends = Log<Completion>()
        let pings = Log<Completion>()
        let cancels = Log<Int?>()
        let closeFrames = Log<CloseStatus>()

        var response: URLResponse? { nil }
        var closeStatus: CloseStatus? { closeFrames.all.first }

        func start(reportingTo listener: @escaping @Sendable (SocketTaskEvent) -> Void) { listeners.add(listener) }
        func receive(_ completion: @escaping @Sendable (Result<ServiceSocket.Message, any Error>) -> Void) {
            receives.add(completion)
        }
        func send(_ message: ServiceSocket.Message, _ completion: @escaping Completion) { sends.add(completion) }
        func ping(_ completion: @escaping Completion) { pings.add(completion) }
        func cancel(with status: CloseStatus?) { cancels.add(status?.code) }
        func report(_ event: SocketTaskEvent) { listeners.all.first?(event) }
    }

    let clock = AlarmClock(stoppedAt: .now)
    let task = ManualTask()

    private func startOpening(options: [Request.Option] = []) async throws -> Task<ServiceSocket, any Error> {
        struct Manual: Transport {
            let task: ManualTask
            let clock: AlarmClock

            func send(_ request: Request) async throws -> Response {
                try await SessionSocket(task, for: request, clock: clock).open()
            }
        }
        var service = WebService(baseURLString: "https://h.test")
        service.transport = Manual(task: task, clock: clock)
        let opening = Task { [service] in try await service.webSocket(options: options) }
        try await eventually { !task.listeners.all.isEmpty }
        return opening
    }

    private func open() async throws -> ServiceSocket {
        let opening = try await startOpening()
        task.report(.didOpen(protocol: nil))
        return try await opening.value
    }

    /// A reader and a sender, which the task has left waiting.
    private func startCalls(on socket: ServiceSocket) async throws -> (
        reader: Task<[String?], any Error>, sender: Task<Void, any Error>
    ) {
        let calls = (Task { try await socket.texts() }, Task { try await socket.send("a") })
        try await eventually { task.receives.all.count == 1 && task.sends.all.count == 1 }
        return calls
    }

    @Test func aLossEndsThePendingCallsAndLaterOnes() async throws {
        let socket = try await open()
        let (reader, sender) = try await startCalls(on: socket)
        task.report(.didComplete(URLError(.notConnectedToInternet)))
        #expect(await expectFailure(.connection) { try await reader.value }?.isOffline == true)
        await expectFailure(.connection) { try await sender.value }
        await expectFailure(.connection) { try await socket.next() }
        await expectFailure(.connection) { try await socket.send("b") }
        #expect(socket.closeCode == 1006)
        await socket.close()
    }

    @Test func cancellingNeedsNothingOfTheTask() async throws {
        let socket = try await open()
        let (reader, sender) = try await startCalls(on: socket)
        sender.cancel()
        await expectFailure(.cancelled) { try await sender.value }
        #expect(socket.closeCode == nil)
        reader.cancel()
        await expectFailure(.cancelled) { try await reader.value }
        #expect(task.cancels.all == [1001])
    }

    @Test func aCloseThatTheTaskIgnoresIsGivenUp() async throws {
        let socket = try await open()
        let (reader, sender) = try await startCalls(on: socket)
        let closing = Task { await socket.close(code: 4000) }
        try await eventually { task.cancels.all == [4000] }
        clock.advance(by: .seconds(5))
        await closing.value
        #expect(try await reader.value == [])
        await expectFailure(.connection, "code 4000") { try await sender.value }
    }

    @Test func messagesThatTheTaskHoldsOutlastTheServersClose() async throws {
        let socket = try await open()
        let (reader, sender) = try await startCalls(on: socket)
        task.closeFrames.add(.normal)
        task.report(.didClose(.normal))
        task.report(.didComplete(nil))
        await expectFailure(.connection, "code 1000") { try await sender.value }
        for (index, text) in ["a", "b"].enumerated() {
            task.receives.all[index](.success(.init(data: text.data, isText: true)))
            try await eventually { task.receives.all.count == index + 2 }
        }
        clock.advance(by: .seconds(5))
        #expect(try await reader.value == ["a", "b"])
    }

    @Test(arguments: [true, false]) func theDelegateSaysWhyAReceiveFailed(wasClosed: Bool) async throws {
        let socket = try await open()
        let (reader, _) = try await startCalls(on: socket)
        task.receives.all[0](.failure(posixError(ENOTCONN)))
        #expect(socket.closeCode == nil)
        if wasClosed { task.report(.didClose(.normal)) }
        clock.advance(by: .seconds(5))
        #expect((try? await reader.value) == (wasClosed ? [] : nil))
        #expect(socket.closeCode == (wasClosed ? 1000 : 1006))
        #expect(socket.isClosedForGood == wasClosed)
    }

    @Test func aTaskThatEndsWithoutOpeningFails() async throws {
        let opening = try await startOpening()
        task.closeFrames.add(.normal)
        task.report(.didComplete(nil))
        await expectFailure(.connection) { try await opening.value }
    }

    @Test(arguments: [true, false]) func onlyAPongKeepsASilentSocketOpen(pingFails: Bool) async throws {
        let socket = try await open()
        let (reader, sender) = try await startCalls(on: socket)
        for _ in 0..<3 {
            clock.advance(by: .seconds(30))
            task.pings.all.last?(nil)
        }
        clock.advance(by: .seconds(30))
        #expect(task.pings.all.count == 4)
        #expect(socket.closeCode == nil)
        if pingFails { task.pings.all.last?(posixError(ENOTCONN)) }
        clock.advance(by: .seconds(30))
        await expectFailure(.timedOut, "silent for 60 s") { try await reader.value }
        await expectFailure(.timedOut) { try await sender.value }
        #expect(task.cancels.all == [nil])
    }

    @Test func aWaitForConnectivityIsNotSilence() async throws {
        let opening = try await startOpening()
        task.report(.isWaitingForConnectivity)
        clock.advance(by: .seconds(600))
        task.report(.didOpen(protocol: "v1"))
        #expect(try await opening.value.subprotocol == "v1")
    }

    @Test func aRefusedChallengeIsNoCancellation() async throws {
        let opening = try await startOpening()
        task.report(.didComplete(URLError(.cancelled)))
        await expectFailure(.tls, "challenge") { try await opening.value }
    }

    @Test func webSocketsReconnectsAfterALoss() async throws {
        var service = WebService(baseURLString: "https://h.test")
        service.transport = AppleSockets(network: ScriptedPeer(pieces: [frame(0x81, "a".utf8)]))
        var texts: [String?] = []
        for try await socket in service.webSockets(clock: InstantClock()).prefix(3) {
            texts += try await socket.texts()
            #expect(socket.closeCode == 1006)
        }
        #expect(texts == ["a", "a", "a"])
    }
}

import MartletTesting
import Testing

@testable import Martlet

/// URLSession's idle timeout, 60 s by default, on a clock that the test moves.
@Suite(.bounded) final class SessionTimerTests {
    /// A body of which the server sends one byte for each signal.
    struct Drip: Sequence, IteratorProtocol, Sendable {
        let semaphore = DispatchSemaphore(value: 0)

        func next() -> Data? { semaphore.wait(timeout: .now() + 300) == .success ? "x".data : nil }
    }

    let clock = AlarmClock(stoppedAt: .now)
    let server: TestServer
    let driver: SessionDriver

    init() throws {
        server = try TestServer()
        let configuration = URLSessionConfiguration.ephemeral
        configuration.httpMaximumConnectionsPerHost = 1
        driver = SessionDriver(configuration: configuration, challengeHandler: nil)
    }

    deinit { driver.close() }

    func start(_ change: (inout Request) -> Void = { _ in }) throws -> Promise<Response> {
        var request = Request(url: server.url)
        change(&request)
        let outcome = Promise<Response>()
        let transfer = SessionTransfer(
            try request.validated(), outcome: outcome, transport: URLSessionTransport(), clock: clock)
        driver.start(transfer)
        return outcome
    }

    @Test func eachPieceStartsTheTimeoutAnew() async throws {
        let drip = Drip()
        server.on(.GET, "/", reply: .chunks(drip, headers: ["Content-Type": "text/event-stream"]).stalled(after: 3))
        drip.semaphore.signal()
        let outcome = try start { $0.wantsStream = true }
        var pieces = try #require(try await outcome.outcome.get().stream).makeAsyncIterator()
        for _ in 0..<2 {
            #expect(try await pieces.next() == "x".data)
            clock.advance(by: .seconds(59))
            drip.semaphore.signal()
        }
        #expect(try await pieces.next() == "x".data)
        clock.advance(by: .seconds(60))
        await expectFailure(.timedOut, "silent for 60 s") { try await pieces.next() }
    }

    @Test func queueingIsNotSilence() async throws {
        let gate = Gate()
        server.on(.GET, "/") { _ in
            try await gate.wait()
            return .status(200)
        }
        _ = try start { $0.idleTimeout = .forever }
        let queued = try start()
        try await eventually { server.connectionCount == 1 }
        clock.advance(by: .seconds(600))
        gate.open()
        #expect(try await queued.outcome.get().statusCode == 200)
    }

    /// Only Apple's session waits for connectivity, so the test makes its call.
    @Test func aWaitForConnectivityIsNotSilence() async throws {
        let (drip, gate) = (Drip(), Gate())
        // The head is held back too, since it would end the wait.
        server.on(.GET, "/") { _ in
            try await gate.wait()
            return .chunks(drip, headers: ["Content-Type": "text/event-stream"]).stalled(after: 1)
        }
        let reason = Request.WaitReason()
        let outcome = try start {
            $0.wantsStream = true
            $0.deadline = .now + .seconds(3600)
            $0.context.insert(reason)
        }
        try await eventually { server.requests.count == 1 }
        let session = try #require(driver.session)
        await withCheckedContinuation { done in
            // It calls back on the delegate's queue.
            session.getAllTasks { [driver] tasks in
                for task in tasks { driver.urlSession(session, taskIsWaitingForConnectivity: task) }
                done.resume()
            }
        }
        for _ in 0..<3 { clock.advance(by: .seconds(600)) }
        #expect(reason.timeoutError.message.contains("waiting for a network"))
        gate.open()
        drip.semaphore.signal()
        var pieces = try #require(try await outcome.outcome.get().stream).makeAsyncIterator()
        #expect(try await pieces.next() == "x".data)
        #expect(!reason.timeoutError.message.contains("network"))
        clock.advance(by: .seconds(60))
        await expectFailure(.timedOut, "silent for 60 s") { try await pieces.next() }
    }

    @Test(arguments: [true, false]) func theSessionTimesTheSilenceAfterSuchAWait(waits: Bool) {
        let transfer = SessionTransfer(Request(url: server.url), outcome: Promise(), transport: URLSessionTransport())
        let task = transfer.makeTask(in: .shared, waitsForConnectivity: waits)
        #expect(task.originalRequest?.timeoutInterval == (waits ? 61 : SessionDriver.noTimeout))
    }

    /// Only Apple's session waits for a stream, so the test plays the session.
    @Test func aSlowUploadStreamIsNotSilence() async throws {
        let (body, continuation) = AsyncStream<Data>.makeStream()
        let request = Request(.POST, url: server.url, body: Request.Body(stream: BodyStream(body)))
        let transfer = SessionTransfer(request, outcome: Promise(), transport: URLSessionTransport(), clock: clock)
        let upload = try transfer.openBody()
        Thread.detachNewThread {
            var buffer = [UInt8](repeating: 0, count: 1)
            _ = try? buffer.withUnsafeMutableBytes(upload.read)
        }
        try await eventually { transfer.isWaitingForCaller }
        clock.advance(by: .seconds(600))
        #expect(transfer.idleDeadline() == clock.now + .seconds(60))
        continuation.finish()
        try await eventually { !transfer.isWaitingForCaller }
        clock.advance(by: .seconds(60))
        #expect(transfer.idleDeadline() == nil)
    }
}

import Foundation

/// The way of every request: the user's middleware, the built-in stages, the transport, and then the status check.
struct Pipeline: Sendable {
    private let top: any Transport
    private let coding: JSONCoding
    /// Whether `run` may begin on the caller's thread, whatever locks that holds.
    var canStartInline: Bool = false
    /// What `run` waits for if it is put off behind other requests. Nil forbids that: a middleware might need this one.
    var backlogCause: WaitNote.Cause?

    /// Both lists are outermost first.
    init(middleware: [any Middleware], stages: [any Middleware], transport: any Transport, coding: JSONCoding) {
        func stack(_ layers: [any Middleware], on bottom: any Transport) -> any Transport {
            layers.reversed().reduce(bottom) { Layer(middleware: $1, next: $0) }
        }
        top = stack(middleware, on: Entrance(next: stack(stages, on: Exit(transport: transport)), coding: coding))
        self.coding = coding
    }

    func run(_ request: Request) async throws -> Response {
        if case .file(let destination) = request.fields.destination {
            return try await DownloadTurns.run(request) { try await download(request, to: destination) }
        }
        let response: Response = try await exchange(request)
        if request.isForMemory { request.fields.progress?.reportIfSilent(size: Int64(response.data.count)) }
        return response
    }

    func exchange(_ request: Request) async throws -> Response {
        var response: Response = try await top.send(request)
        response.coding = coding
        guard request.fields.acceptsStatus(response.statusCode) else {
            response.fields.stream = nil
            throw ServiceError(.status, "The server answered with status \(response.statusCode)", response: response)
        }
        return response
    }

    /// Beneath the user's middleware, which may have changed anything and may want to decode the reply.
    private struct Entrance: Transport {
        let next: any Transport
        let coding: JSONCoding

        func send(_ request: Request) async throws -> Response {
            var response: Response = try await next.send(request.validated())
            response.coding = coding
            return response
        }
    }

    /// Holds any transport, a user's own too, to the rules.
    private struct Exit: Transport {
        let transport: any Transport

        func send(_ request: Request) async throws -> Response {
            if Task.isCancelled { throw ServiceError.cancelled }
            let response: Response = try await transport.send(request)
            if response.isSuccess, let length = request.body?.length {
                request.fields.progress?.report(.up, completed: length, total: length)
            }
            guard response.data.count <= request.maxResponseSize else {
                throw ServiceError.bodyTooLarge(request.maxResponseSize)
            }
            return response
        }
    }
}

import Foundation

extension ServiceTask {
    /// Handles the finished file of a ``Request/Option/Download(to:)`` on the main actor.
    @discardableResult
    public func responseFile(_ handler: @escaping @MainActor (URL, Response) throws -> Void) -> Self {
        onSuccess(.main { try handler($0.0, $0.1) }, read: Self.file)
    }

    /// Handles the finished file of a ``Request/Option/Download(to:)`` on a queue.
    @discardableResult
    public func responseFile(queue: DispatchQueue, _ handler: @escaping @Sendable (URL, Response) throws -> Void)
        -> Self
    {
        onSuccess(.queue(queue) { try handler($0.0, $0.1) }, read: Self.file)
    }

    /// Follows the request's body on the main actor, at most 30 times a second and never after a response handler.
    @discardableResult
    public func uploadProgress(_ handler: @escaping @MainActor (TransferProgress) -> Void) -> Self {
        onProgress(.up, .main(handler))
    }

    /// Follows the request's body on a queue.
    @discardableResult
    public func uploadProgress(queue: DispatchQueue, _ handler: @escaping @Sendable (TransferProgress) -> Void) -> Self
    {
        onProgress(.up, .queue(queue, handler))
    }

    /// Follows the response's body on the main actor, at most 30 times a second and never after a response handler.
    @discardableResult
    public func downloadProgress(_ handler: @escaping @MainActor (TransferProgress) -> Void) -> Self {
        onProgress(.down, .main(handler))
    }

    /// Follows the response's body on a queue.
    @discardableResult
    public func downloadProgress(queue: DispatchQueue, _ handler: @escaping @Sendable (TransferProgress) -> Void)
        -> Self
    {
        onProgress(.down, .queue(queue, handler))
    }

    @Sendable
    private static func file(of response: Response, _: inout JSON?) throws -> (URL, Response) {
        if let url = response.fileURL { return (url, response) }
        guard !response.deliversFile else { throw ServiceError.invalid("responseFile needs the option .Download(to:)") }
        throw ServiceError(.status, "No file was written for status \(response.statusCode)", response: response)
    }
}

import Foundation

extension ValueTask {
    /// Follows the body of the request that began the chain, on the main actor, at most 30 times a second.
    @discardableResult
    public func uploadProgress(_ handler: @escaping @MainActor (TransferProgress) -> Void) -> ValueTask {
        request?.uploadProgress(handler)
        return self
    }

    /// Follows the body of the request that began the chain, on a queue.
    @discardableResult
    public func uploadProgress(queue: DispatchQueue, _ handler: @escaping @Sendable (TransferProgress) -> Void)
        -> ValueTask
    {
        request?.uploadProgress(queue: queue, handler)
        return self
    }

    /// Follows the response to the request that began the chain, on the main actor, at most 30 times a second.
    @discardableResult
    public func downloadProgress(_ handler: @escaping @MainActor (TransferProgress) -> Void) -> ValueTask {
        request?.downloadProgress(handler)
        return self
    }

    /// Follows the response to the request that began the chain, on a queue.
    @discardableResult
    public func downloadProgress(queue: DispatchQueue, _ handler: @escaping @Sendable (TransferProgress) -> Void)
        -> ValueTask
    {
        request?.downloadProgress(queue: queue, handler)
        return self
    }
}

import Foundation

extension ServiceTask {
    /// Handles the body as an image on the main actor. It is checked off the main queue.
    @discardableResult
    public func responseImage(_ handler: @escaping @MainActor (ResponseImage) throws -> Void) -> Self {
        response(decoding: { try $0.image() }, handler)
    }

    /// Handles the body as an image on a queue.
    @discardableResult
    public func responseImage(queue: DispatchQueue, _ handler: @escaping @Sendable (ResponseImage) throws -> Void)
        -> Self
    {
        response(decoding: { try $0.image() }, queue: queue, handler)
    }
}

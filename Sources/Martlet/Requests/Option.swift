import Foundation

extension Request {
    /// One setting of a request, or a default for all of a service's requests. Of two that clash, the later wins.
    #if hasAttribute(nonexhaustive)
        @nonexhaustive
    #endif
    public enum Option: Sendable {
        /// How parameters are written into a body. GET and HEAD always put them in the query, and so does DELETE
        /// unless the request itself has this option.
        case ParameterEncoding(Request.ParameterEncoding)
        /// How arrays are written in a query or a form.
        case ArrayEncoding(Request.ArrayEncoding)
        /// A header's name and value.
        case Header(String, String)
        /// Several headers, each as if it had a `.Header` of its own. A name may be repeated.
        case Headers(Request.Headers)
        /// Query parameters, on any verb: a dictionary, an `Encodable` model or `[URLQueryItem]`.
        case Query(Payload)
        /// The rules for this request's models and its response's, in place of the service's ``WebService/coding``.
        case Coding(JSONCoding)
        /// How the cache is used.
        case CachePolicy(URLRequest.CachePolicy)
        /// Takes a cached response as fresh for this long, if the server gave it no lifetime and did not forbid its
        /// reuse.
        case CacheFor(Duration)
        /// Whether identical GETs in flight share one transfer. One caller's cancel does not stop the others.
        case ShareTransfer(Bool)
        /// A body of raw bytes.
        case Body(Data)
        /// A JSON body: an `Encodable` model, a ``JSON``, a dictionary or an array.
        case BodyJSON(Payload)
        /// A `multipart/form-data` body.
        case Multipart(MultipartForm)
        /// A body that is read from a file as it is sent, with the content type of its extension.
        case BodyFile(URL)
        /// A body that is read from these bytes of a file as it is sent. Write it as `.BodyFile(url, range:)`.
        case BodyFileRange(URL, Range<Int64>)
        /// A body of UTF-8 text, as `text/plain`.
        case BodyText(String)
        /// A body that you have made, such as a stream that can be repeated. `.BodyStream` makes one from a sequence.
        case RequestBody(Request.Body)
        /// Whether the body is sent in gzip. One that already has a `Content-Encoding` is left as it is.
        case CompressBody(Bool)
        /// Whether a compressed response is decompressed. By default it is, unless it is a gzip file being downloaded.
        case Decompress(Bool)
        /// A value for middleware and transports to find in ``Request/context``, under its own type.
        case Context(any Sendable)
        /// A step for this request alone, inside the service's ``WebService/middleware``.
        case Middleware(any Martlet.Middleware)
        /// Writes the response's body to a file, which appears only when it is whole. A cut download resumes.
        case Download(to: URL)
        /// A limit on the whole task, with its redirects and retries. There is none by default.
        case Timeout(Duration)
        /// A limit on silence from the connection; 60 seconds by default.
        case IdleTimeout(Duration)
        /// Which statuses count as success. By default a 2xx does, and a 304, a 206 or a redirect if it was asked for.
        case AcceptStatus(@Sendable (Int) -> Bool)
        /// Whether `.bearer` and `.basic` sign the request, as they do by default. If not, a 401 starts no refresh.
        case Authenticate(Bool)
        /// Whether redirects are followed, as they are by default.
        case FollowRedirects(Bool)
        /// Kinds of network that the request must not use. With no other, it fails as offline. Linux ignores this.
        case AvoidNetworks(Request.Networks)
        /// How many bytes of a body may be held in memory, after decompression; 512 MiB by default.
        case MaxResponseSize(Int)
        /// How many bytes a downloaded file may have, after decompression. There is no limit by default.
        case MaxDownloadSize(Int)
        /// How many bytes a WebSocket's message may have, after decompression; 16 MiB by default.
        case MaxMessageSize(Int)

        /// Several headers from a dictionary.
        @_disfavoredOverload  // A literal may repeat a name, and a dictionary would trap.
        public static func Headers(_ fields: [String: String]) -> Option { .Headers(Request.Headers(fields)) }

        /// Query parameters in this order, after any others. An item with no value is sent as its name alone.
        public static func Query(_ items: [URLQueryItem]) -> Option { .Query(Payload(value: items)) }

        /// Query parameters from a dictionary. A nil value leaves its name out, the service's default included.
        public static func Query(_ parameters: [String: Any?]) -> Option { .Query(Payload(value: parameters)) }

        /// Query parameters from a model.
        @_disfavoredOverload
        public static func Query(_ model: some Encodable) -> Option { .Query(Payload(value: model)) }

        /// A JSON body from a dictionary.
        public static func BodyJSON(_ object: [String: Any?]) -> Option { .BodyJSON(Payload(value: object)) }

        /// A JSON body from an array.
        public static func BodyJSON(_ array: [Any?]) -> Option { .BodyJSON(Payload(value: array)) }

        /// A JSON body from a model or a ``JSON``.
        @_disfavoredOverload
        public static func BodyJSON(_ model: some Encodable) -> Option { .BodyJSON(Payload(value: model)) }

        /// A body that is read from these bytes of a file as it is sent.
        public static func BodyFile(_ file: URL, range: Range<some BinaryInteger>) -> Option {
            .BodyFileRange(file, Int64(clamping: range.lowerBound)..<Int64(clamping: range.upperBound))
        }

        /// A body of unknown length that is produced as it is sent, and so can be sent only once.
        public static func BodyStream<Pieces: AsyncSequence & Sendable>(_ pieces: Pieces) -> Option
        where Pieces.Element == Data {
            .RequestBody(Request.Body(stream: Martlet.BodyStream(pieces)))
        }

        /// A body that is produced as it is sent, once. The request fails if it has more bytes than `length`, or fewer.
        public static func BodyStream<Pieces: AsyncSequence & Sendable>(_ pieces: Pieces, length: some BinaryInteger)
            -> Option where Pieces.Element == Data
        {
            .RequestBody(Request.Body(stream: Martlet.BodyStream(pieces), length: Int64(clamping: length)))
        }

        /// A limit on silence from the connection, or with nil none, as a quiet watch needs.
        @_disfavoredOverload
        public static func IdleTimeout(_ limit: Duration?) -> Option { .IdleTimeout(limit ?? .forever) }

        /// Accepts the statuses in a range, such as `200..<500`.
        public static func AcceptStatus(_ range: some RangeExpression<Int> & Sendable) -> Option {
            .AcceptStatus { range.contains($0) }
        }

        /// Accepts just these statuses.
        public static func AcceptStatus(_ statuses: Set<Int>) -> Option { .AcceptStatus { statuses.contains($0) } }
    }

    /// What was passed to `.Query` or `.BodyJSON`. It is encoded, by the service's rules, when a request is made.
    public struct Payload: @unchecked Sendable {  // A `[String: Any]` cannot be proved safe, and is only ever read.
        let value: Any
    }

    /// How parameters are written into a body.
    #if hasAttribute(nonexhaustive)
        @nonexhaustive
    #endif
    public enum ParameterEncoding: Sendable {
        /// As a URL-encoded form. This is the default.
        case Percent
        /// As JSON.
        case JSON
    }

    /// How an array of plain values is written in a query or a form. Arrays of objects or arrays always get indices.
    #if hasAttribute(nonexhaustive)
        @nonexhaustive
    #endif
    public enum ArrayEncoding: Sendable {
        /// `t=a&t=b`. This is the default.
        case Repeated
        /// `t[]=a&t[]=b`
        case Brackets
        /// `t[0]=a&t[1]=b`
        case Indices
        /// `t=a,b`
        case Commas
    }
}

#if canImport(UIKit)
    import UIKit

    extension ResponseImage {
        /// The image for UIKit.
        public var uiImage: UIImage? { UIImage(data: data) }
    }
#elseif canImport(AppKit)
    import AppKit

    extension ResponseImage {
        /// The image for AppKit.
        public var nsImage: NSImage? { NSImage(data: data) }
    }
#endif

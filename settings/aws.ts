/**
 * On Node 20 the AWS SDK prints a long warning about its future releases, which does not concern the version that we
 * pin.
 */
export function silenceAwsSdkWarning(): void {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
}

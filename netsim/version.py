"""The version of this source tree. Installed metadata is stale in an updated editable install."""

VERSION = "0.3.0"

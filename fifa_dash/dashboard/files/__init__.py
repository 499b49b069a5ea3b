"""Files in and out: uploads, their set-up, downloads, and the temporary folders of both."""

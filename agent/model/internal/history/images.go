package history

import (
	"bytes"
	"image"
	_ "image/gif" // these three register their formats
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"slices"

	"github.com/basisd/basisd/tool"
)

// The strictest of the providers' limits. An image past them would fail every later request of its conversation.
const (
	maxImages     = 20
	maxImageSide  = 8000
	maxImageSize  = 5 << 20 / 4 * 3 // 5 MiB in base64
	maxImagesSize = 12 << 20
)

// fitImages keeps the latest images that can be sent, and leaves a note in place of the others.
func fitImages(turns []Turn) {
	count, size := 0, 0
	for _, turn := range slices.Backward(turns) {
		for i := range slices.Backward(turn.Results) {
			result := &turn.Results[i]
			var kept []tool.Content
			for _, picture := range result.Images {
				picture.MIMEType = http.DetectContentType(picture.Data) // a wrong label is refused too
				why := unfit(picture)
				switch {
				case why != "":
				case result.IsError:
					why = "an error cannot carry one"
				case count == maxImages || size+len(picture.Data) > maxImagesSize:
					why = "the conversation has too many"
				default:
					kept, count, size = append(kept, picture), count+1, size+len(picture.Data)
					continue
				}
				result.Text += "\n[An image is left out: " + why + ".]"
			}
			result.Images = kept
		}
	}
}

func unfit(picture tool.Content) (why string) {
	config, _, err := image.DecodeConfig(bytes.NewReader(picture.Data))
	switch {
	case len(picture.Data) > maxImageSize || max(config.Width, config.Height) > maxImageSide:
		return "it is too large"
	case picture.MIMEType == "image/webp": // which the standard library cannot read
		return ""
	case err != nil || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif"}, picture.MIMEType):
		return "it is not a PNG, JPEG, GIF or WebP"
	}
	return ""
}

# Each side of a comparison reads its own revision of a module that lies outside the PATH.
commit
sed -i 's/= var.max/= var.max - 6/' modules/pool/main.tf
ask diff HEAD envs/prod | holds '.environments[0] | .before.fits == true and .after.fits == false'

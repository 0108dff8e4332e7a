# An example and a fix for each code in codes.py, from which codes_page.py writes docs/codes.md.

syntax:
  fix: Mend the line, which is often a matter of quotes or indentation. Save the file as UTF-8.
  files:
    main.yaml: |2
      -description: Step 1: the network
      +description: "Step 1: the network"

missing-file:
  fix: >-
    Correct the name, which is relative to the file that holds it. A URL needs its host in
    `ORCHWEB_TEMPLATE_HOSTS`.
  files:
    main.yaml: |2
       resources:
         web:
      -    type: sever.yaml
      +    type: server.yaml
    server.yaml: |2
       description: One web server

limit-exceeded:
  fix: Ask for less, or have the operator raise the [limit](settings.md#limits) that the hint names.
  files:
    main.yaml: |2
       resources:
         workers:
           type: OS::Heat::ResourceGroup
           properties:
      -      count: 1000000
      +      count: 10
             resource_def: {type: OS::Heat::None}

duplicate-key:
  fix: Rename or remove one of the two.
  files:
    main.yaml: |2
       outputs:
         port: {value: 80}
      -  port: {value: 443}
      +  secure_port: {value: 443}

yaml-surprise:
  fix: >-
    Put quotes around it. Unquoted, `0644` becomes `420`, `no` `False`, `1.10` `1.1`, and `22:22` `1342`.
  files:
    main.yaml: |2
       parameters:
         mode:
           type: string
      -    default: 0644
      +    default: "0644"

unsupported-format:
  fix: Rewrite the template in HOT.
  files:
    main.yaml: |2
      -AWSTemplateFormatVersion: 2010-09-09
      +heat_template_version: 2021-04-16

bad-version:
  fix: Use one of the [versions](language.md#versions).
  files:
    main.yaml: |2
      -heat_template_version: 2018-08-30
      +heat_template_version: 2018-08-31

unknown-key:
  fix: Correct the key's spelling or indentation, or raise the template's version if the hint says so.
  files:
    main.yaml: |2
       resources:
         token:
           type: OS::Heat::RandomString
      -    propertes: {length: 8}
      +    properties: {length: 8}

missing-key:
  fix: Add the key.
  files:
    main.yaml: |2
       parameters:
         flavor:
      +    type: string
           default: m1.small

bad-definition:
  fix: Give it the form that the message asks for.
  files:
    main.yaml: |2
       parameters:
         size:
      -    type: integer
      +    type: number

bad-name:
  fix: >-
    Rename it. A resource's name holds no `/`. A stack's starts with a letter, and goes on with letters,
    digits, `_`, `.` or `-`.
  files:
    main.yaml: |2
       resources:
      -  web/1: {type: OS::Heat::None}
      +  web_1: {type: OS::Heat::None}

name-taken:
  fix: >-
    Choose another name. Parameters and resources share one set of names, and so do a project's stacks.
  files:
    main.yaml: |2
       parameters:
         token: {type: string}
       resources:
      -  token: {type: OS::Heat::RandomString}
      +  new_token: {type: OS::Heat::RandomString}

unknown-parameter:
  fix: Correct the name, or declare the parameter.
  files:
    main.yaml: |2
       parameters:
         colour: {type: string}
       resources:
         paint:
           type: OS::Heat::Value
           properties:
      -      value: {get_param: color}
      +      value: {get_param: colour}

missing-parameter:
  fix: >-
    Pass `-P NAME=VALUE`, set it in an environment, or declare a default. Only a deployment needs values.
  deploying: true
  files:
    main.yaml: |2
       parameters:
         flavor:
           type: string
      +    default: m1.small

overridden-parameter:
  situation: Here the stack is made with `openstack stack create -e env.yaml --parameter flavor=m1.large`.
  fix: Move it under `parameter_defaults`, or use `orchweb deploy`, whose `-P` always wins.
  files:
    env.yaml: |2
      -parameters:
      +parameter_defaults:
         flavor: m1.small

ignored-sinks:
  fix: >-
    Add a [webhook](webhooks.md) to the project, to hear how each operation ends. If the
    environment is used with Heat too, keep the section in a file that only Heat is given.
  files:
    main.yaml: |2
       resources: {}
    env.yaml: |2
       parameter_defaults: {}
      -event_sinks:
      -  - {type: zaqar-queue, target: stack-events}

unused-default:
  fix: Correct the name.
  files:
    main.yaml: |2
       parameters:
         NtpServer: {type: string, default: localhost}
    env.yaml: |2
       parameter_defaults:
      -  NtpSevrer: time.example
      +  NtpServer: time.example

unknown-property:
  fix: Correct the name. A nested template's properties are its parameters.
  files:
    main.yaml: |2
       resources:
         token:
           type: OS::Heat::RandomString
           properties:
      -      lenght: 8
      +      length: 8

missing-property:
  fix: Set the property. For a nested template, `parameter_defaults` will do too.
  files:
    main.yaml: |2
       resources:
         port:
           type: OS::Heat::Value
      +    properties: {value: 8080}

wrong-type:
  fix: Pass a value of that type, or change the parameter's type.
  files:
    main.yaml: |2
       resources:
         token:
           type: OS::Heat::RandomString
           properties:
      -      length: eight
      +      length: 8

constraint:
  fix: Pass a value that meets the constraint.
  files:
    main.yaml: |2
       parameters:
         port:
           type: number
      -    default: 80
      +    default: 8080
           constraints:
             - range: {min: 1024}

unsupported-feature:
  situation: Here the stack is deployed to a real cloud.
  fix: Leave the property out, or give it a value that the hint offers.
  files:
    main.yaml: |2
       resources:
         web:
           type: OS::Nova::Server
           properties:
             flavor: m1.small
             image: debian
      -      software_config_transport: ZAQAR_MESSAGE

malformed-call:
  fix: Write the arguments in the form that the message shows.
  files:
    main.yaml: |2
       resources:
         token:
           type: OS::Heat::RandomString
       outputs:
         token:
      -    value: {get_attr: token.value}
      +    value: {get_attr: [token, value]}

unavailable-function:
  fix: Use the function that the hint names. A condition can read parameters, but not resources.
  files:
    main.yaml: |2
       outputs:
         hosts:
      -    value: {"Fn::Join": [",", [a, b]]}
      +    value: {list_join: [",", [a, b]]}

bad-argument:
  fix: Pass the kind of value that the message asks for.
  files:
    main.yaml: |2
       resources:
         ports:
           type: OS::Heat::Value
           properties:
      -      value: {list_join: [",", [80, 443]]}
      +      value: {list_join: [",", ["80", "443"]]}

bad-condition:
  fix: Correct the name, or define it under `conditions`.
  files:
    main.yaml: |2
       conditions:
         in_production: true
       resources:
         backup:
           type: OS::Heat::None
      -    condition: production
      +    condition: in_production

unknown-resource:
  fix: >-
    Correct the name. If a condition disables the resource, put the reference in an `if` with that
    condition.
  files:
    main.yaml: |2
       resources:
         database: {type: OS::Heat::None}
         web:
           type: OS::Heat::None
      -    depends_on: databse
      +    depends_on: database

unknown-attribute:
  fix: Use one of the attributes that the hint lists.
  files:
    main.yaml: |2
       resources:
         token:
           type: OS::Heat::RandomString
       outputs:
         token:
      -    value: {get_attr: [token, text]}
      +    value: {get_attr: [token, value]}

unknown-output:
  fix: Correct the name, or declare the output in the nested template or the software config.
  files:
    main.yaml: |2
       resources:
         web:
           type: server.yaml
       outputs:
         port:
      -    value: {get_attr: [web, http_port]}
      +    value: {get_attr: [web, port]}
    server.yaml: |2
       outputs:
         port: {value: 80}

path-misses:
  fix: Use one of the keys that the hint lists.
  files:
    main.yaml: |2
       parameters:
         quota: {type: json, default: {upload: 10, download: 50}}
       outputs:
         limit:
      -    value: {get_param: [quota, downlaod]}
      +    value: {get_param: [quota, download]}

function-as-data:
  fix: Raise the version, correct the spelling, or make the function the only key of its map.
  files:
    main.yaml: |2
      -heat_template_version: 2015-04-30
      +heat_template_version: 2016-04-08
       outputs:
         settings:
           value: {map_merge: [{a: 1}, {b: 2}]}

never-equal:
  fix: Compare the parameter with a value of its own type.
  files:
    main.yaml: |2
       parameters:
         debug: {type: boolean, default: true}
       conditions:
      -  is_debugging: {equals: [{get_param: debug}, "true"]}
      +  is_debugging: {equals: [{get_param: debug}, true]}

index-not-replaced:
  fix: Pass `%index%` to a nested template as a property, and use the parameter there.
  files:
    main.yaml: |2
       parameters:
         zones: {type: json, default: [north, south]}
       resources:
         nodes:
           type: OS::Heat::ResourceGroup
           properties:
             count: 2
             resource_def:
               type: node.yaml
               properties:
      -          zone: {get_param: [zones, "%index%"]}
      +          zones: {get_param: zones}
      +          index: "%index%"
    node.yaml: |2
       parameters:
      -  zone: {type: string}
      +  zones: {type: json}
      +  index: {type: number}
       outputs:
         zone:
      -    value: {get_param: zone}
      +    value: {get_param: [zones, {get_param: index}]}

unmatched-key:
  fix: Spell the key as the text does. `str_replace_strict` refuses any key that goes unused.
  files:
    main.yaml: |2
       outputs:
         command:
           value:
             str_replace:
               template: connect __broker__
      -        params: {__brokr__: mq1}
      +        params: {__broker__: mq1}

key-in-word:
  fix: Give the key marks that no other word has.
  files:
    main.yaml: |2
       outputs:
         command:
           value:
             str_replace:
      -        template: ping HOST; echo $HOSTNAME
      -        params: {HOST: db1}
      +        template: ping %HOST%; echo $HOSTNAME
      +        params: {"%HOST%": db1}

cloud-will-refuse:
  fix: Correct the value, or the subnet's range.
  files:
    main.yaml: |2
       resources:
         lan:
           type: OS::Neutron::Subnet
           properties:
             network: private
             cidr: 10.7.0.0/24
      -      allocation_pools: [{start: 10.7.0.10, end: 10.7.1.99}]
      +      allocation_pools: [{start: 10.7.0.10, end: 10.7.0.99}]

race:
  fix: Add the `depends_on` that the hint names.
  files:
    main.yaml: |2
       resources:
         lan: {type: OS::Neutron::Net}
         range:
           type: OS::Neutron::Subnet
           properties: {network: {get_resource: lan}, cidr: 10.7.0.0/24}
         ports:
           type: OS::Heat::ResourceGroup
      +    depends_on: range
           properties:
             resource_def:
               type: OS::Neutron::Port
               properties: {network: {get_resource: lan}}

never-polls:
  fix: Set the server's `user_data_format` to `SOFTWARE_CONFIG`.
  files:
    main.yaml: |2
       resources:
         web: {type: host.yaml}
         install:
           type: OS::Heat::SoftwareDeployment
           properties: {server: {get_attr: [web, id]}}
    host.yaml: |2
       resources:
         server:
           type: OS::Nova::Server
           properties:
             flavor: m1.small
             image: debian
      +      user_data_format: SOFTWARE_CONFIG
       outputs:
         id: {value: {get_resource: server}}

no-hook:
  fix: Set the config's `group` to a hook that the image has, such as `script`.
  files:
    main.yaml: |2
       parameters:
         server: {type: string}
       resources:
         script:
           type: OS::Heat::SoftwareConfig
           properties:
      +      group: script
             config: "#!/bin/sh\ndate"
         install:
           type: OS::Heat::SoftwareDeployment
           properties: {server: {get_param: server}, config: {get_resource: script}}

wrong-handle:
  fix: Wait on the handle that the sender is given.
  files:
    main.yaml: |2
       resources:
         db_handle: {type: OS::Heat::WaitConditionHandle}
         app_handle: {type: OS::Heat::WaitConditionHandle}
         app_ready:
           type: OS::Heat::WaitCondition
      -    properties: {handle: {get_resource: db_handle}, timeout: 600}
      +    properties: {handle: {get_resource: app_handle}, timeout: 600}
       outputs:
         signal: {value: {get_attr: [app_handle, curl_cli]}}

bad-cloud-config:
  fix: Mend the line. An `OS::Heat::CloudConfig` writes the YAML for you.
  files:
    main.yaml: |2
       resources:
         boot:
           type: OS::Heat::SoftwareConfig
           properties:
             config: |
               #cloud-config
      -        packages: [nginx
      +        packages: [nginx]

user-data-ignored:
  fix: Set `user_data_format` to `RAW` or `SOFTWARE_CONFIG`, or do what the hint says of a part.
  files:
    main.yaml: |2
       resources:
         web:
           type: OS::Nova::Server
           properties:
             flavor: m1.small
             image: debian
      +      user_data_format: RAW
             user_data: "#cloud-config\npackages: [nginx]"

part-overwritten:
  fix: Give the later part a `merge_how`, or put the settings in one part. Give each script its own filename.
  files:
    main.yaml: |2
       resources:
         boot:
           type: OS::Heat::MultipartMime
           properties:
             parts:
               - config: |
                   #cloud-config
                   packages: [git]
               - config: |
                   #cloud-config
      +            merge_how: dict(recurse_array,no_replace)+list(append)
                   packages: [nginx]

unknown-type:
  fix: >-
    Correct the name, or map it under `resource_registry`. A template's name must end in `.yaml` or
    `.template`.
  files:
    main.yaml: |2
       resources:
      -  token: {type: OS::Heat::RandomStrng}
      +  token: {type: OS::Heat::RandomString}

unsupported-type:
  fix: Map the type to a template of your own, or stub it out. A rehearsal needs neither.
  deploying: true
  files:
    main.yaml: |2
       resources:
         queue: {type: OS::Zaqar::Queue}
    env.yaml: |2
      +resource_registry:
      +  OS::Zaqar::Queue: OS::Heat::None

unchecked-type:
  fix: >-
    None is needed to rehearse, or to deploy with Heat. To deploy with orchweb, map the type to a template
    or stub it out.
  files:
    main.yaml: |2
       resources:
         queue: {type: OS::Zaqar::Queue}
    env.yaml: |2
      +resource_registry:
      +  OS::Zaqar::Queue: OS::Heat::None

retired-type:
  fix: Use the type that took its place. Only a cloud with an older Heat builds the old one.
  files:
    main.yaml: |2
       resources:
         balancer:
      -    type: OS::Neutron::LBaaS::LoadBalancer
      +    type: OS::Octavia::LoadBalancer
           properties: {vip_subnet: private-subnet}

facade-mismatch:
  fix: >-
    Give the template the type's required properties as parameters and its attributes as outputs, and a
    default for any other parameter.
  files:
    main.yaml: |2
       resources:
         token:
           type: OS::Heat::RandomString
    env.yaml: |2
       resource_registry:
         OS::Heat::RandomString: fixed.yaml
    fixed.yaml: |2
       outputs:
      -  text: {value: for-tests}
      +  value: {value: for-tests}

wildcard-hides-entry:
  fix: Narrow the wildcard, or list the types that it stands for.
  files:
    main.yaml: |2
       resources:
         flute:
           type: Band::Flute
           properties: {value: toot}
    env.yaml: |2
       resource_registry:
      -  "Band::*": OS::Heat::None
      +  Band::Drums: OS::Heat::None
         Band::Flute: OS::Heat::Value

unmatched-rule:
  fix: Spell the name as the template does.
  files:
    main.yaml: |2
       resources:
         database: {type: OS::Heat::None}
    env.yaml: |2
       resource_registry:
         resources:
      -    databse: {restricted_actions: replace}
      +    database: {restricted_actions: replace}

cycle:
  fix: Remove one of the steps that the message lists.
  files:
    main.yaml: |2
       resources:
         web: {type: OS::Heat::None, depends_on: database}
      -  database: {type: OS::Heat::None, depends_on: web}
      +  database: {type: OS::Heat::None}

resource-failed:
  situation: This resource is told to fail.
  fix: Mend what the message names, then update or retry the stack.
  files:
    main.yaml: |2
       resources:
         probe:
           type: OS::Heat::TestResource
      -    properties: {fail: true}

deployment-failed:
  situation: This script exits with status 1 on a server that has no `/srv/app`.
  fix: Read the script's stderr in the report, mend the script, and update the stack.
  files:
    main.yaml: |2
       resources:
         install:
           type: OS::Heat::SoftwareConfig
           properties:
             group: script
             config: |
               #!/bin/sh
      -        mkdir /srv/app/data
      +        mkdir -p /srv/app/data

script-not-run:
  situation: >-
    For example, the server's machine offers no sandbox, or the server stopped while the script ran.
  fix: >-
    Mend what the message names, and retry the stack. [The local cloud](local-cloud.md) says what scripts
    need.

unknown-object:
  situation: Here a resource's name is passed in place of its id.
  fix: Name an object that exists, or pass its id with `get_resource`.
  files:
    main.yaml: |2
       resources:
         handle: {type: OS::Heat::WaitConditionHandle}
         ready:
           type: OS::Heat::WaitCondition
           properties:
             timeout: 600
      -      handle: handle
      +      handle: {get_resource: handle}

cloud-error:
  situation: For example, a new server would take the project over its quota.
  fix: The message holds the cloud's own reason. Deal with that, and retry the stack.

cloud-too-old:
  situation: For example, a key pair is named `ann@example.com`, on a cloud whose Nova stops at microversion 2.79.
  fix: Do without what the message names, or deploy to a newer cloud.

drift:
  situation: For example, someone has renamed a network, stopped a server or added a rule to a security group.
  fix: Run `orchweb check --repair`, or make the template say the same and update the stack.

over-quota:
  situation: For example, a dry run on a real cloud would replace 60 servers, in a project that may have 100.
  fix: Ask for less, replace fewer at a time, or have the cloud's operator raise the quota.

handover:
  situation: For example, a port with a fixed address is renamed. The old port loses the address before the new one is made.
  fix: Update when a short break does no harm, or keep the old name.

user-data-failed:
  situation: For example, the script in `user_data` exited with status 127. The server is `ACTIVE`, so its stack is complete.
  fix: Mend the user data. By default, a change to it replaces the server.

assumed:
  situation: For example, a rehearsed server names an image that the local cloud does not have.
  fix: Nothing is wrong. See that it will be true on the real cloud.

staged-failure:
  situation: The resource was named by `--fail`.
  fix: Retry the stack, or deploy it again without `--fail`.

expectation-failed:
  situation: The related places say where the value came from.
  fix: Mend the templates, or the test if they are right.

no-tests:
  situation: "`orchweb test` would otherwise pass without having checked anything."
  fix: Name the folder that has the tests, or give the file a name that ends in `.test.yaml`.

restricted-action:
  situation: Here an update would replace `database`.
  fix: Undo the change, or lift the restriction.
  files:
    env.yaml: |2
       resource_registry:
         resources:
           database:
      -      restricted_actions: replace
      +      restricted_actions: []

protected:
  situation: Here `disk` is protected, and an update moves it to another zone.
  fix: Undo the change, or lift the protection with `orchweb unprotect`.
  files:
    main.yaml: |2
       resources:
         disk:
           type: OS::Cinder::Volume
           properties:
             size: 1
      -      availability_zone: south
      +      availability_zone: north

unconfirmed:
  situation: Here the stack was deployed with `-P count=3`, and a script deploys it again without that.
  fix: Give the parameter again. If the volumes are meant to go, add `--yes`.
  files:
    main.yaml: |2
       parameters:
         count: {type: number, default: 1}
       resources:
         disks:
           type: OS::Heat::ResourceGroup
           properties:
             count: {get_param: count}
             resource_def: {type: OS::Cinder::Volume, properties: {size: 1}}

bad-move:
  situation: For example, `--move data=db.disk` is given, and the template of `db` calls that volume `volume`.
  fix: Give the address that the resource has now, and then the one that it has in the new templates.

bad-import:
  situation: For example, the volume is in another zone than the template says, and a volume cannot change its zone.
  fix: Make the template agree with the object. If another stack owns the object, have that stack retain it and drop it first.

import-differs:
  situation: For example, the imported security group has a rule that the template lacks, and so loses it.
  fix: Add to the template what the object is to keep. `--dry-run` shows these differences beforehand.

unplanned:
  situation: Here `disk` went into error after the update was planned. It is left as it is.
  fix: Deploy again. The new plan names the replacement, for you to confirm.
  files:
    main.yaml: |2
       resources:
         disk:
           type: OS::Cinder::Volume
           properties: {size: 1}

not-saved:
  situation: Here the snapshot's backup of `disk` has since been deleted from the cloud.
  fix: Restore another snapshot, or update the stack with this one's files and do without the data.
  files:
    main.yaml: |2
       resources:
         disk:
           type: OS::Cinder::Volume
           properties: {size: 1}

not-rolled-back:
  situation: Here an update dropped both volumes. It deleted `logs`, and the cloud refused to delete `disk`.
  fix: Remove what holds the resource and retry, or retry with `--give-up disk`.
  files:
    main.yaml: |2
       resources:
      -  disk: {type: OS::Cinder::Volume, properties: {size: 1}}
      -  logs: {type: OS::Cinder::Volume, properties: {size: 1}}

left-behind:
  situation: Here `disk` could not be deleted, and was given up. A rollback also leaves what its plan did not name.
  fix: Delete the object on the cloud yourself. What a rollback left, the next update deletes.
  files:
    main.yaml: |2
       resources:
         disk:
           type: OS::Cinder::Volume
           properties: {size: 1}

immutable:
  situation: Here the stack was made with the region `north`.
  fix: Keep the value, or make a new stack.
  files:
    main.yaml: |2
       parameters:
         region:
           type: string
           immutable: true
      -    default: south
      +    default: north

masked-secret:
  fix: >-
    Give the secret itself. Only an update can send `******` for the whole of a root's hidden parameter, which
    then keeps its value.
  deploying: true
  files:
    main.yaml: |2
       parameters:
         password:
           type: string
           hidden: true
    env.yaml: |2
       parameters:
      -  password: "******"
      +  password: plover-anvil-tide

timed-out:
  situation: For example, a deployment aims at a server on which no agent runs.
  fix: Mend whatever the resource was waiting for, or give the stack a longer timeout.

guests-cut-off:
  situation: For example, a stack with a deployment goes to a real cloud from an orchweb on `127.0.0.1`.
  fix: Set `ORCHWEB_PUBLIC_URL` to an address of orchweb that the cloud's servers can reach.

wait-failed:
  situation: >-
    For example, a server's boot script posts `{"status": "FAILURE"}` to the handle.
  fix: The message holds the reason that was sent. Mend that, and retry the stack.

wait-timed-out:
  situation: Here the server takes two minutes to boot.
  fix: Make sure that each server signals the handle, or raise the `timeout`.
  files:
    main.yaml: |2
       resources:
         ready:
           type: OS::Heat::WaitCondition
           properties:
             handle: {get_resource: handle}
      -      timeout: 60
      +      timeout: 600

broken-plugin:
  situation: For example, the package was removed while a stack still had one of its resources.
  fix: Install, upgrade or remove the package that the message names, and restart the server.

bad-request:
  situation: For example, a request to create a stack has no `stack_name`.
  fix: Correct the request as the message says.

internal-error:
  situation: For example, orchweb meets a value that its code does not expect.
  fix: Retry the stack, and report the traceback in the server's log as a bug.

unread:
  situation: For example, `orchweb inspect` is forbidden to list the events of one nested stack.
  fix: The rest of the report holds. For that part, inspect again, or with credentials that may read it.

checkout-differs:
  situation: For example, a template was edited after the stack was deployed from it.
  fix: Check out the revision that was deployed, or read lines in that file with care.

not-kept:
  situation: For example, a server's agent was told at boot to fetch its deployments from Heat.
  fix: Do as the hint says. After a take-over, do that before you release the stack in Heat.

held-in-heat:
  situation: For example, the stack's last update failed, and left a replaced server behind.
  fix: Bring the stack to a complete state in Heat, and try again.

partial-trace:
  situation: For example, a status reason given to `orchweb locate` was cut short by a log.
  fix: Paste the whole reason, or give the environments that the stack was deployed with.
